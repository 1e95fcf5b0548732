"""tket circuits as Programs."""

import json
import math
from itertools import groupby
from typing import Any

from pytket import Circuit, OpType
from pytket.passes import AutoRebase, DecomposeBoxes

from qbnn_backends.sympy_angles import from_sympy
from qbnn_backends.tket.emitter import OP_TYPES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import Importer, phase_gate, read_layout, unreadable

_NAMES = {kind: name for name, kind in OP_TYPES.items()}
_NO_EFFECT = (OpType.Barrier, OpType.noop)


def deserialize(content: bytes) -> Any:
    return Circuit.from_dict(json.loads(content))


def read(circuit: Any) -> Program:
    if not isinstance(circuit, Circuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a pytket Circuit")
    circuit = circuit.copy()
    importer = Importer(orders_registers=False)
    for name in sorted(symbol.name for symbol in circuit.free_symbols()):
        importer.symbol(name)
    try:
        DecomposeBoxes().apply(circuit)
        AutoRebase(set(_NAMES)).apply(circuit)
    except RuntimeError as problem:
        raise unreadable(f"a circuit that tket cannot break into gates: {problem}") from None
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    for name, qubits in groupby(circuit.qubits, lambda qubit: qubit.reg_name):
        importer.registers[name] = [index[qubit] for qubit in qubits]
    for name, bits in groupby(circuit.bits, lambda bit: bit.reg_name):
        importer.bit_registers[name] = list(bits)
    importer.add([phase_gate(from_sympy(circuit.phase, importer.symbol, math.pi))])
    for command in circuit.get_commands():
        operation, operands = command.op, [index[qubit] for qubit in command.qubits]
        if operation.type == OpType.Measure:
            importer.measure(operands[0], command.bits[0])
        elif operation.type == OpType.Reset:
            importer.reset(operands[0])
        elif operation.type == OpType.Conditional:
            bits = command.args[: operation.width]
            importer.conditional(bits, operation.value, _gates(operation.op, operands, importer))
        else:
            importer.add(_gates(operation, operands, importer))
    # The wire that starts as one qubit may end as another, by a swap that no command shows.
    wire_of = {end: start for start, end in circuit.implicit_qubit_permutation().items()}
    ends = [index[wire_of[qubit]] for qubit in index]
    name = circuit.name or "tket"
    start = [qubit for qubit in read_layout([name]) if qubit < len(ends)] or range(len(ends))
    return importer.program(name, len(ends), start, [ends[qubit] for qubit in start])


def _gates(operation: Any, qubits: list[int], importer: Importer) -> list[Gate]:
    if operation.type in _NO_EFFECT:
        return []
    if operation.type not in _NAMES and operation.type != OpType.Phase:
        raise unreadable(f"the operation {operation.get_name()}, which has no definition in gates")
    angles = tuple(from_sympy(turns, importer.symbol, math.pi) for turns in operation.params)
    return [Gate(_NAMES[operation.type], tuple(qubits), angles) if qubits else phase_gate(*angles)]
