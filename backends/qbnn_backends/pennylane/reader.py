"""PennyLane's tapes, QNodes and quantum functions as Programs."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pennylane as qml

from qbnn_backends.pennylane.emitter import OPERATIONS
from qbnn_backends.pennylane.tracing import Argument, angle_of, traced_array
from qbnn_backends.sympy_angles import from_sympy
from qbnn_ir.angles import Angle
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import QbnnError, unknown
from qbnn_ir.support.limits import CIRCUIT_VALUES
from qbnn_ir.targets.readers.importing import Importer, one_qubit_gates, phase_gate, unreadable
from qbnn_ir.targets.readers.modifiers import controlled, inverted, power

_NAMES = {kind: name for name, kind in OPERATIONS.items()}
_NO_EFFECT = qml.Identity | qml.Barrier | qml.WireCut | qml.Snapshot
_SHAPES = 'give the shape of each array argument, as in shapes={"x": 4, "weights": (2, 4, 3)}'


def read(circuit: Any) -> Program:
    """A tape, whose angles are numbers or SymPy expressions."""
    if not isinstance(circuit, qml.tape.QuantumScript):
        raise unreadable(
            f"a {type(circuit).__name__}", "give a QNode, a quantum function or a tape"
        )
    return _read_tape(circuit, "pennylane", Importer(), ())


def read_function(function: Any, shapes: Mapping[str, int | Sequence[int]]) -> Program:
    """Runs it once, with a symbol for each argument that has a shape or has no default."""
    is_node, importer = isinstance(function, qml.QNode), Importer()
    signature = inspect.signature(function.func if is_node else function)
    if strays := shapes.keys() - signature.parameters.keys():
        raise unknown("argument", min(strays), signature.parameters)
    arguments = signature.bind_partial()
    for name, argument in signature.parameters.items():
        if name in shapes:
            shape = tuple(whole("a size", size, 1) for size in np.atleast_1d(shapes[name]).tolist())
            CIRCUIT_VALUES.check(math.prod(shape))
            arguments.arguments[name] = traced_array(name, shape, importer.symbol)
        elif argument.default is argument.empty and argument.kind not in (
            argument.VAR_POSITIONAL,
            argument.VAR_KEYWORD,
        ):
            arguments.arguments[name] = Argument(name, importer.symbol)
    record = (
        qml.workflow.construct_tape(function, "user")
        if is_node
        else qml.tape.make_qscript(function)
    )
    name = getattr(function, "__name__", "pennylane")
    try:
        tape = record(*arguments.args, **arguments.kwargs)
        return _read_tape(tape, name, importer, (is_node and function.device.wires) or ())
    except QbnnError:
        raise
    except Exception as problem:  # the user's function and PennyLane's templates may raise anything
        advice = _SHAPES if any(type(v) is Argument for v in arguments.arguments.values()) else None
        raise unreadable(f"'{name}' with symbols as arguments: {problem}", advice) from problem


def _read_tape(tape: Any, name: str, importer: Importer, device_wires: Sequence[Any]) -> Program:
    wires = list(dict.fromkeys([*device_wires, *tape.wires]))
    # Numbered wires keep their numbers. Others follow the device's order, or that of first use.
    numbered = all(isinstance(wire, int | np.integer) and wire >= 0 for wire in wires)
    reader = _Reader(importer, {w: int(w) if numbered else place for place, w in enumerate(wires)})
    for operation in tape.operations:
        importer.add(reader.gates(operation))
    observables = []
    for measurement in tape.measurements:
        if isinstance(measurement, qml.measurements.ExpectationMP):
            observables.append(reader.pauli_sum(measurement.obs))
        elif (
            isinstance(
                measurement,
                qml.measurements.ProbabilityMP
                | qml.measurements.SampleMP
                | qml.measurements.CountsMP,
            )
            and measurement.obs is None
            and not importer.has_measured
        ):
            importer.bit_registers["c"] = bits = list(
                measurement.wires or sorted(wires, key=reader.index.__getitem__)
            )
            for wire in bits:
                importer.measure(reader.index[wire], wire)
    program = importer.program(name, max(reader.index.values(), default=-1) + 1)
    return replace(program, observables=tuple(observables))


@dataclass(frozen=True)
class _Reader:
    importer: Importer
    index: Mapping[Any, int]

    def gates(self, operation: Any) -> list[Gate]:
        if isinstance(operation, _NO_EFFECT):
            return []
        if operation.data and operation.has_matrix and operation.batch_size is not None:
            raise unreadable(f"{operation.name} on a batch of angles", "give it one angle")
        qubits = tuple([self.index[wire] for wire in operation.wires])
        if name := _NAMES.get(type(operation)):
            return [Gate(name, qubits, tuple(map(self._angle, operation.data)))]
        if isinstance(operation, qml.GlobalPhase):
            return [phase_gate(-self._angle(operation.data[0]))]
        if isinstance(operation, qml.ops.Controlled):
            controls = (self.index[wire] for wire in operation.control_wires)
            values = dict(zip(controls, map(bool, operation.control_values), strict=True))
            return controlled(self.gates(operation.base), values)
        if isinstance(operation, qml.ops.Adjoint):
            return inverted(self.gates(operation.base))
        if isinstance(operation, qml.ops.Pow) and float(operation.z).is_integer():
            return power(self.gates(operation.base), float(operation.z))
        if isinstance(operation, qml.QubitUnitary | qml.ops.Pow) and len(qubits) == 1:
            return one_qubit_gates(np.asarray(operation.matrix(), complex), qubits[0])
        if not operation.has_decomposition:
            raise unreadable(f"the operation {operation.name}, which has no definition in gates")
        return [gate for part in operation.decomposition() for gate in self.gates(part)]

    def pauli_sum(self, observable: Any) -> PauliSum:
        if observable is None:
            raise unreadable("the expectation of a measurement inside the circuit")
        sentence = observable.pauli_rep
        if sentence is None:
            matrix = qml.matrix(observable)
            sentence = qml.pauli_decompose(matrix, wire_order=observable.wires, pauli=True)
        return PauliSum.of(
            (
                tuple(sorted((self.index[wire], letter) for wire, letter in word.items())),
                from_sympy(factor, self.importer.symbol),
            )
            for word, factor in sentence.items()
        )

    def _angle(self, value: Any) -> Angle:
        value = value.item() if isinstance(value, np.ndarray) else value
        is_sympy = hasattr(value, "free_symbols")
        return from_sympy(value, self.importer.symbol) if is_sympy else angle_of(value)
