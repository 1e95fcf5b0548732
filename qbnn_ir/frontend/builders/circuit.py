"""Parameterised circuits, gate by gate."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from qbnn_ir.angles import ONE, Angle, Symbol, symbols
from qbnn_ir.frontend.builders.names import (
    checked_shape,
    declared_wires,
    new_name,
    numbered,
    symbol_array,
)
from qbnn_ir.frontend.builders.observable import Observable
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.ir.gates import GATES
from qbnn_ir.model.circuit import Circuit, Evolution, Operation, Variable
from qbnn_ir.paulis import PauliProduct, PauliSum, commute
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, identifier
from qbnn_ir.support.diagnostics import Span, counted, error

_ALIASES = {
    "cnot": "cx", "toffoli": "ccx", "fredkin": "cswap", "u": "u3",
    "u1": "p", "phase": "p", "cu1": "cp", "cphase": "cp",
}  # fmt: skip
# From each spelling to its row of the gate table.
GATE_NAMES = {name: name for name, kind in GATES.items() if kind.arity and kind.base} | _ALIASES


class CircuitBuilder:
    """Builds in Python what a `circuit` block declares. `build()` returns the circuit.

    Declarations return arrays of qubits or symbols, to index and pass on.

    Args:
        name: The circuit's name.
        span: Where a model file declares it.

    Examples:
        >>> builder = qbnn.CircuitBuilder("turn")
        >>> q, x, a = builder.qubits("q", 1), builder.input("x"), builder.param("a", start=2)
        >>> builder.gate("ry", q[0], angle=a * x)
        >>> builder.observe(builder.pauli("Z", q[0]))
        >>> qbnn.compile(builder.build()).expectation([0.5]).round(4)
        array([0.5403])
    """

    def __init__(self, name: str = "circuit", span: Span | None = None) -> None:
        self._name, self._span = identifier(name), span
        self._names = {"pi"}
        self._qubit_count = 0
        self._inputs: list[Variable] = []
        self._parameters: list[Variable] = []
        self._symbols: set[Symbol] = set()
        self._operations: list[Operation | Evolution] = []
        self._observables: list[PauliSum] = []

    def qubits(self, name: str, *shape: int) -> Any:
        name, shape, start = new_name(name, self._names), checked_shape(shape), self._qubit_count
        limits.CIRCUIT_QUBITS.check(start + math.prod(shape))
        self._names.add(name)
        self._qubit_count += math.prod(shape)
        return numbered(start, self._qubit_count, shape)

    def input(self, name: str, *shape: int, span: Span | None = None) -> Any:
        return self._declare(self._inputs, self._variable(name, shape, span))

    def param(self, name: str, *shape: int, start: Any = None, span: Span | None = None) -> Any:
        """Trainable values. One starting value fills an array, and None is a random start."""
        variable = self._variable(name, shape, span)
        if start is not None:
            with about("start"):
                variable = replace(variable, start=_starting_values(start, variable))
        return self._declare(self._parameters, variable)

    def gate(self, name: str, *qubits: Any, angle: Any = (), span: Span | None = None) -> None:
        """An array of qubits gets the gate on each. `angle` is a list for a gate with several."""
        name = GATE_NAMES[choice("gate", str(name).lower(), GATE_NAMES)]
        kind = GATES[name]
        angles = tuple(map(self._angle, np.array(angle, object).flat))
        if len(angles) != kind.angle_count:
            raise error(f"{name} takes {counted(kind.angle_count, 'angle')}, not {len(angles)}")
        if len(qubits) != kind.arity:
            raise error(f"{name} acts on {counted(kind.arity or 0, 'qubit')}, not {len(qubits)}")
        registers = list(map(self._register, qubits))
        count = max(map(len, registers))
        if any(len(register) not in (1, count) for register in registers):
            raise error(f"the registers given to {name} differ in size")
        groups = list(zip(*(r * (count // len(r)) for r in registers), strict=True))
        if any(len(set(group)) < len(group) for group in groups):
            raise error(f"{name} is given the same qubit twice")
        limits.OPERATIONS.check(len(self._operations) + count)
        self._operations += (Operation(name, group, angles, span) for group in groups)

    def pauli(self, letter: str, qubit: Any) -> Observable:
        """I, X, Y or Z on one qubit. Add and multiply these for `observe` and `evolve`."""
        letter, register = choice("Pauli operator", letter, tuple("IXYZ")), self._register(qubit)
        if len(register) != 1:
            raise error(f"{letter} acts on 1 qubit, not {len(register):,}")
        product = () if letter == "I" else ((register[0], letter),)
        return Observable(PauliSum(((product, ONE),)))

    def evolve(self, angle: Any, generator: Observable, span: Span | None = None) -> None:
        """`exp(-i angle generator / 2)`, for a sum of products that commute."""
        paulis = self._paulis(generator)
        if not paulis.qubits:
            raise error("this generator acts on no qubit", help="write one like Z(q[0]) * Z(q[1])")
        if not _all_commute([product for product, _ in paulis.terms]):
            help = "give the terms that do not commute an `evolve` line each"
            raise error("the terms of a generator must commute", help=help)
        limits.OPERATIONS.check(len(self._operations) + len(paulis.terms))
        self._operations.append(Evolution(paulis, self._angle(angle), span))

    def observe(self, observable: Observable) -> None:
        self._observables.append(self._paulis(observable))

    def build(self) -> Circuit:
        if not self._qubit_count:
            raise error(f"circuit '{self._name}' has no qubits", self._span, "add `qubits q[1]`")
        variables = tuple(self._inputs), tuple(self._parameters)
        body = tuple(self._operations), tuple(self._observables)
        return Circuit(self._name, self._qubit_count, *variables, *body, self._span)

    def _variable(self, name: str, shape: tuple[int, ...], span: Span | None) -> Variable:
        variable = Variable(new_name(name, self._names), checked_shape(shape), span=span)
        limits.CIRCUIT_VALUES.check(len(self._symbols) + variable.size)
        return variable

    def _declare(self, variables: list[Variable], variable: Variable) -> Any:
        variables.append(variable)
        self._names.add(variable.name)
        self._symbols.update(variable.symbols)
        return symbol_array(variable)

    def _register(self, qubits: Any) -> list[int]:
        return declared_wires(qubits, self._qubit_count, "qubit").ravel().tolist()

    def _angle(self, value: object) -> Angle:
        angle = constants.finite(value)
        for symbol in symbols(angle):
            if symbol not in self._symbols:
                raise error(f"'{symbol}' is not an input or a parameter of '{self._name}'")
        return angle

    def _paulis(self, observable: Observable) -> PauliSum:
        paulis = Observable.of(observable).paulis
        for _, coefficient in paulis.terms:
            constants.constant(coefficient)
        if paulis.qubits:
            self._register(paulis.qubits)
        return paulis


def _starting_values(start: Any, variable: Variable) -> tuple[Angle, ...]:
    values = np.array(start, object)
    if values.shape not in ((), variable.shape, (variable.size,)):
        expected, found = (" x ".join(map(str, s or (1,))) for s in (variable.shape, values.shape))
        raise error(f"expected {expected} starting value{'s' * (variable.size > 1)}, found {found}")
    return tuple(map(constants.constant, values.ravel())) * (variable.size // values.size)


def _all_commute(products: list[PauliProduct]) -> bool:
    """Only products with different letters on some qubit need comparing."""
    holders: dict[tuple[int, str], list[PauliProduct]] = defaultdict(list)
    for product in products:
        for qubit, letter in product:
            rivals = (p for other in "XYZ" if other != letter for p in holders[qubit, other])
            if not all(commute(product, rival) for rival in rivals):
                return False
            holders[qubit, letter].append(product)
    return True
