"""A file's declarations, which may come in any order, and the jobs that tie them together."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from qbnn_ir.frontend.builders.fit import fit_job, fit_setting
from qbnn_ir.frontend.builders.jobs import job_setting, task
from qbnn_ir.frontend.builders.names import new_name, symbol_array
from qbnn_ir.frontend.data.doubts import best_possible, flattened
from qbnn_ir.frontend.data.wiring import check_inputs
from qbnn_ir.frontend.expressions.scope import Scope
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind
from qbnn_ir.frontend.language.bodies import CircuitBlock, NetworkBlock
from qbnn_ir.frontend.language.datasets import Datasets, declared_names
from qbnn_ir.frontend.language.settings import Arguments, keywords_of
from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.dataset import Dataset, Samples
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task
from qbnn_ir.support.checks import each, identifier, together
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, error


class Declarations:
    def __init__(self, source: Source, nodes: list[Node]) -> None:
        self.source, self.nodes = source, nodes
        self.datasets = Datasets(source, self._of("dataset", "derived"))
        self.networks: dict[str, Any] = {}  # None after an error, as for circuits
        self.circuits: dict[str, Any] = {}
        self.input_counts: dict[str, int | None] = {}  # known even for a network with errors
        self.tasks: dict[str, Task] = {}
        self.fits: dict[str, Fit] = {}
        unnamed = (job for job in self._of("train", "fit") if not job.children[2])
        self.job_counts = Counter(job.children[0] for job in unnamed)

    def model(self) -> Model:
        all_circuits = bool(self._of("circuit")) and not self._of("network")
        *_, datasets = together(
            lambda: each(self._constant, self._of("constant")),
            lambda: self._check_names("network", "circuit"),
            lambda: self._check_names("dataset", "derived"),
            lambda: each(self._network, self._of("network")),
            lambda: each(self._circuit, self._of("circuit")),
            lambda: each(self._train, self._of("train")),
            lambda: each(self._fit, self._of("fit")),
            lambda: self.datasets.all(all_circuits, self._trainings()),
        )
        warnings = (
            *(warning for network in self.networks.values() for warning in self._idle(network)),
            *dict.fromkeys(self._flattened(datasets)),
            *self.datasets.warnings,
            *(self._out_of_reach() if self.datasets.warnings else ()),
        )
        parts = (self.networks, datasets, self.circuits, self.tasks, self.fits)
        return Model(self.source.file, *parts, warnings, tuple(self.source.data_files))

    def _trainings(self) -> list[Dataset | Samples]:
        fitted = (fit.target for fit in self.fits.values() if isinstance(fit.target, Samples))
        return [*(job.dataset for job in self.tasks.values()), *fitted]

    def _of(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if kind(node) in kinds]

    def _check_names(self, *kinds: str) -> None:
        first: dict[str, Node] = {}

        def claim(name: Node) -> None:
            with self.source.at(name):
                if first.setdefault(identifier(str(name)), name) is not name:
                    raise error(f"'{name}' is already declared on line {first[name].line}")

        each(claim, (name for node in self._of(*kinds) for name in declared_names(node)))

    def _constant(self, node: Node) -> None:
        name, value = node.children
        constants = self.source.constants
        with self.source.at(name):
            new_name(str(name), ("pi", *constants))
        try:
            constants[str(name)] = Scope(self.source).constant(value)
        finally:
            constants.setdefault(str(name), None)

    def _network(self, node: Node) -> None:
        name, *lines = node.children
        self.networks[str(name)] = None
        kinds = (call.children[0] for call in node.find_data("call"))
        self.datasets.numbers_are_classes |= "argmax" in kinds
        block = NetworkBlock(self.source, name)
        try:
            block.run(lines)
        finally:
            self.input_counts[name] = block.input_count
        self.networks[str(name)] = block.builder.build()

    def _circuit(self, node: Node) -> None:
        name, *lines = node.children
        self.circuits[str(name)] = None
        block = CircuitBlock(self.source, name)
        block.run(lines)
        self.circuits[str(name)] = block.builder.build()

    def _train(self, node: Node) -> None:
        name, rows_name = node.children[:2]
        rows = None
        with suppress(QbnnError):  # reported with the operands
            rows = self.datasets.get(rows_name, real=False)

        def network() -> Any:
            if rows and (count := self.input_counts.get(name)) and not self.networks[name]:
                with self.source.at(rows_name):
                    check_inputs(rows, name, count)
            return self.source.look_up("network", name, self.networks)

        operands = partial(together, network, lambda: self.datasets.get(rows_name, real=False))
        self._job(node, task, self.tasks, operands, partial(job_setting, dataset=rows))

    def _fit(self, node: Node) -> None:
        name, target = node.children[:2]
        find = partial(self.source.look_up, "circuit", name, self.circuits)

        def operands() -> list[Any]:
            if kind(target) == "NAME":
                return together(find, lambda: self.datasets.get(target, real=True))
            circuit: Circuit = find()
            scope = Scope(self.source)
            scope.names |= {variable.name: symbol_array(variable) for variable in circuit.inputs}
            expression, *interval = each(scope.angle, target.children)
            return [circuit, expression, interval]

        self._job(node, fit_job, self.fits, operands, fit_setting)

    def _job(
        self,
        node: Node,
        build: Callable[..., Any],
        jobs: dict[str, Any],
        find_operands: Callable[[], list[Any]],
        check: Callable[[str, Any], object],
    ) -> None:
        subject, target, alias, block = node.children
        arguments = Arguments(self.source, block.children)
        operands, settings = together(
            find_operands, lambda: arguments.keywords(keywords_of(build), check)
        )
        is_one_of_several = self.job_counts[subject] > 1 and kind(target) == "NAME"
        name = str(alias or (f"{subject}_on_{target}" if is_one_of_several else subject))
        with arguments.blamed(target):
            job = build(*operands, **settings, name=name, span=self.source.span(subject))
        if name in jobs or (build is task and name in self.circuits):
            help = f"name this one: `{kind(node)} {subject} ... as NAME`"
            raise error(f"the name '{name}' is taken", self.source.span(alias or subject), help)
        jobs[name] = job

    def _idle(self, network: Network) -> Iterator[Diagnostic]:
        """A warning for each layer with a neuron that no output depends on."""
        needed = set(network.outputs)
        idle = {}
        for signal, neuron in reversed(list(enumerate(network.neurons, network.input_count))):
            if signal in needed:
                needed.update(neuron.inputs)
            else:
                idle[neuron.layer] = neuron
        for neuron in reversed(idle.values()):
            column = self.source.lines[neuron.line - 1].find(neuron.layer) + 1
            span = self.source.place(neuron.line, column, len(neuron.layer))
            help = "remove it, or read it in a later layer"
            yield Diagnostic(f"no output depends on '{neuron.name}'", span, help, "warning")

    def _flattened(self, datasets: Mapping[str, Dataset | Samples]) -> Iterator[Diagnostic]:
        """Only the inputs that a job reads matter, if there is a job."""
        for job in self.tasks.values():
            read = {signal for neuron in job.network.neurons for signal in neuron.inputs}
            yield from flattened(job.dataset, read)
        trainings = self._trainings()
        for rows in trainings[len(self.tasks) :] if trainings else datasets.values():
            yield from flattened(rows)

    def _out_of_reach(self) -> Iterator[Diagnostic]:
        for job in self.tasks.values():
            if job.min_correct > (best := best_possible(job.dataset)):
                message = f"no weights can score {job.min_correct:,} on rows that contradict"
                yield Diagnostic(
                    message, job.span, f"write min_correct = {best} or less", "warning"
                )
