"""`network` and `circuit` declarations, carried out line by line on their builders."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from qbnn_ir.angles import as_angle
from qbnn_ir.frontend.builders.circuit import GATE_NAMES, CircuitBuilder
from qbnn_ir.frontend.builders.names import new_name
from qbnn_ir.frontend.builders.network import NetworkBuilder
from qbnn_ir.frontend.builders.units import LayerSettings, WeightSettings
from qbnn_ir.frontend.data.saved_layers import saved_layer
from qbnn_ir.frontend.expressions.scope import Scope
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind
from qbnn_ir.frontend.language.settings import Arguments, keywords_of
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, each, together
from qbnn_ir.support.diagnostics import QbnnError, error, unknown

# Each kind of layer: its builder's method, and the settings that it takes beside its own.
_KINDS: dict[str, tuple[Callable[..., Any], Iterable[str]]] = {
    "neuron": (NetworkBuilder.neuron, LayerSettings.__annotations__),
    "dense": (NetworkBuilder.dense, LayerSettings.__annotations__),
    "conv2d": (NetworkBuilder.conv2d, LayerSettings.__annotations__),
    "pool2d": (NetworkBuilder.pool2d, ()),
    "argmax": (NetworkBuilder.argmax, WeightSettings.__annotations__),
}
LAYER_SETTINGS = {name: (*keywords_of(add), *shared) for name, (add, shared) in _KINDS.items()}


class _Block:
    """Each kind of line is handled by the method that has the name of its grammar rule."""

    def __init__(self, source: Source) -> None:
        self.source, self.scope = source, Scope(source)

    def run(self, lines: list[Node]) -> None:
        each(self._run_line, lines)

    def _run_line(self, line: Node) -> None:
        with self.source.at(line):
            getattr(self, kind(line))(line)

    def bind(self, name: Node, make: Callable[[], Any]) -> Any:
        """If `make` fails the name still counts as declared, so its uses raise no more errors."""
        try:
            with self.source.at(name):
                self.scope.names[str(name)] = make()
        finally:
            self.scope.names.setdefault(str(name), None)
        return self.scope.names[name]

    def declare(self, add: Callable[..., Any], declared: Node) -> None:
        name, *sizes = declared.children
        self.bind(name, lambda: add(str(name), *each(self.scope.integer, sizes)))


class NetworkBlock(_Block):
    def __init__(self, source: Source, name: Node) -> None:
        super().__init__(source)
        with source.at(name):
            self.builder = NetworkBuilder(str(name), source.span(name))
        self.input_names: list[str] = []
        self.scope.names.clear()

    @property
    def input_count(self) -> int | None:
        """None if an input had an error."""
        inputs: list[Any] = [self.scope.names.get(name) for name in self.input_names]
        return None if any(i is None for i in inputs) else sum(i.size for i in inputs)

    def input(self, line: Node) -> None:
        self.input_names += (declared.children[0] for declared in line.children)
        each(partial(self.declare, self.builder.input), line.children)

    def layer(self, line: Node) -> None:
        name, call = line.children[0].children[0], line.children[1]
        self.bind(name, lambda: self._call(name, call))

    def output_layer(self, line: Node) -> None:
        name, call = line.children
        self.builder.output(self.bind(name, lambda: self._call(name, call)))

    def output(self, line: Node) -> None:
        self.builder.output(*self._signals(line.children))

    def _signals(self, nodes: list[Node]) -> list[Any]:
        return each(lambda node: self.scope.wires(node, "signal"), nodes)

    def _call(self, name: Node, call: Node) -> Any:
        function, *rest = call.children
        arguments = Arguments(self.source, rest)
        with self.source.at(function):
            layer = choice("kind of layer", str(function), _KINDS)
        _, signals, settings = together(
            lambda: new_name(str(name), self.scope.names),
            lambda: self._signals(arguments.positional),
            lambda: arguments.keywords(LAYER_SETTINGS[layer]),
        )
        if self.scope.names.get(str(settings.get("share")), ()) is None:
            raise QbnnError()
        with arguments.blamed(call):
            if str(settings.get("weights")).lower().endswith((".npy", ".npz")):
                with about("weights"):
                    path = self.source.path(settings["weights"])
                    settings = saved_layer(path, str(name), layer, settings)
            add, span = _KINDS[layer][0], self.source.span(name)
            return add(self.builder, str(name), *signals, **settings, span=span)


class CircuitBlock(_Block):
    def __init__(self, source: Source, name: Node) -> None:
        super().__init__(source)
        with source.at(name):
            self.builder = CircuitBuilder(str(name), source.span(name))
        self.scope.letters = {letter: partial(self.builder.pauli, letter) for letter in "IXYZ"}
        self.trips = 0  # of all the loops so far
        self.repeats = 1  # how often the enclosing loops will run the current line

    def qubits(self, line: Node) -> None:
        each(partial(self.declare, self.builder.qubits), line.children)

    def input(self, line: Node) -> None:
        each(
            partial(self.declare, partial(self.builder.input, span=self.source.span(line))),
            line.children,
        )

    def param(self, line: Node) -> None:
        each(self._parameter, line.children)

    def gate(self, line: Node) -> None:
        name, angles, *operands = line.children
        gate, values, qubits = together(
            lambda: self._gate_name(name),
            lambda: each(self.scope.angle, angles.children),
            lambda: each(lambda node: self.scope.wires(node, "qubit"), operands),
        )
        self.builder.gate(gate, *qubits, angle=values, span=self.source.span(line))

    def evolve(self, line: Node) -> None:
        time, paulis = line.children
        angle, generator = together(
            lambda: self.scope.angle(time), lambda: self.scope.paulis(paulis)
        )
        self.builder.evolve(angle, generator, self.source.span(line))

    def observe(self, line: Node) -> None:
        each(self._observe, line.children)

    def loop(self, line: Node) -> None:
        name, extent, *body = line.children
        with self.source.at(name):
            new_name(str(name), self.scope.names)
        with self.source.at(extent):
            bounds = self.scope.bounds(extent)
            if bounds.stop is None:
                raise error("a loop needs an end", help="write it like `for i in 0:4`")
            start, step = bounds.start or 0, bounds.step or 1
            trips = max(-((start - bounds.stop) // step), 0)
            self.trips += trips
            limits.LOOP_TRIPS.check(max(self.trips, self.repeats * trips))
            limits.OPERATIONS.check(self.repeats * trips * len(body))
        outer, self.repeats = self.repeats, self.repeats * trips
        try:
            for value in range(start, bounds.stop, step):
                self.scope.names[str(name)] = as_angle(value)
                self.run(body)
        finally:
            self.repeats = outer
            self.scope.names.pop(name, None)

    def _gate_name(self, name: Node) -> str:
        if name.lower() not in GATE_NAMES:
            keywords = ("qubits", "input", "param", "evolve", "observe")
            raise unknown("gate", name, (*GATE_NAMES, *keywords), self.source.span(name))
        return str(name.lower())

    def _observe(self, node: Node) -> None:
        with self.source.at(node):
            self.builder.observe(self.scope.paulis(node))

    def _parameter(self, node: Node) -> None:
        declared, *given = node.children

        def add(name: str, *shape: int) -> Any:
            with self.source.at(declared, {"start": node.children[-1]}):
                start = self._constants(given[0]) if given else None
                return self.builder.param(
                    name, *shape, start=start, span=self.source.span(declared)
                )

        self.declare(add, declared)

    def _constants(self, node: Node) -> Any:
        return (
            each(self._constants, node.children)
            if kind(node) == "list"
            else self.scope.constant(node)
        )
