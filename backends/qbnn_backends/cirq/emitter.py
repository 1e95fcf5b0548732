"""Programs as Cirq circuits."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cirq

from qbnn_backends.sympy_angles import sympy_angles
from qbnn_ir.angles import ZERO
from qbnn_ir.ir.gates import MULTI_CONTROLLED
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.targets.listing import Listing, layout_remark, placed_observables
from qbnn_ir.targets.registers import flag_register
from qbnn_ir.targets.sdk import check_room, exactly
from qbnn_ir.targets.symbols import cannot_hold

FIXED_GATES = {
    "x": cirq.X, "y": cirq.Y, "z": cirq.Z, "h": cirq.H, "s": cirq.S, "sdg": cirq.S**-1,
    "t": cirq.T, "tdg": cirq.T**-1, "sx": cirq.X**0.5, "sxdg": cirq.X**-0.5, "cx": cirq.CNOT,
    "cy": cirq.Y.controlled(), "cz": cirq.CZ, "ch": cirq.H.controlled(), "swap": cirq.SWAP,
    "ccx": cirq.CCX, "cswap": cirq.CSWAP,
}  # fmt: skip


def _power(kind: Any, radians: Any, shift: float = 0) -> Any:
    return kind(exponent=radians / math.pi, global_shift=shift)


_ROTATIONS: dict[str, Callable[[Any], Any]] = {
    "rx": cirq.rx,
    "ry": cirq.ry,
    "rz": cirq.rz,
    "p": partial(_power, cirq.ZPowGate),
    "cp": partial(_power, cirq.CZPowGate),
    "crx": lambda radians: cirq.ControlledGate(cirq.rx(radians)),
    "cry": lambda radians: cirq.ControlledGate(cirq.ry(radians)),
    "crz": lambda radians: cirq.ControlledGate(cirq.rz(radians)),
    "rxx": partial(_power, cirq.XXPowGate, shift=-0.5),
    "ryy": partial(_power, cirq.YYPowGate, shift=-0.5),
    "rzz": partial(_power, cirq.ZZPowGate, shift=-0.5),
}


def emit(program: Program) -> Any:
    listing = Listing.of(program)
    wires = cirq.LineQubit.range(listing.width)
    radians = sympy_angles(program, "Cirq")

    def operation(gate: Gate) -> Any:
        qubits = [wires[qubit] for qubit in gate.qubits]
        flag = flag_register(gate.qubits[0])
        match gate.name:
            case "measure":
                return cirq.measure(*qubits, key=flag)
            case "if_x":
                return cirq.X(*qubits).with_classical_controls(flag)
            case "if_cz":
                return cirq.CZ(*qubits[1:]).with_classical_controls(flag)
        name = MULTI_CONTROLLED.get(gate.name, gate.name)
        kind = _ROTATIONS[name](radians(*gate.angles)) if gate.angles else FIXED_GATES[name]
        if gate.name in MULTI_CONTROLLED:
            kind = kind.controlled(len(qubits) - 1)
        return kind.on(*qubits)

    def operations(gate: Gate) -> list[Any]:
        return list(map(operation, exactly(gate, (FIXED_GATES.keys() | _ROTATIONS).__contains__)))

    def define(name: str, body: list[Any]) -> Any:
        return cirq.CircuitOperation(cirq.FrozenCircuit(body)).with_tags(name)

    moments = []
    for run, repeats in listing.translated(operations):
        moments += list(cirq.Circuit(run).moments) * repeats
    calls = listing.defined(lambda gate: operations(on_qubits(gate, listing.call_qubits)), define)
    moments += map(cirq.Moment, calls)
    moments += _measurements(listing, wires)
    # Cirq forgets a qubit that nothing acts on.
    used = {qubit for moment in {id(m): m for m in moments}.values() for qubit in moment.qubits}
    opening = [cirq.I(wires[qubit]) for qubit in listing.call_qubits if wires[qubit] not in used]
    if program.global_phase != ZERO:
        opening += _global_phase(radians(program.global_phase), wires[listing.call_qubits[0]])
    tags = [layout_remark(program)] if program.layout else []
    return cirq.Circuit([*cirq.Circuit(opening).moments, *moments], tags=tags)


def _measurements(listing: Listing, wires: list[Any]) -> list[Any]:
    """A key is a register, whose bits Cirq numbers in the order of the measurement's qubits."""
    moments = []
    for name, size in listing.bit_registers:
        results = [result for result in listing.results if result.register == name]
        if len({result.qubit for result in results}) == size:
            moments.append(cirq.Moment(cirq.measure([wires[r.qubit] for r in results], key=name)))
        else:
            moments += (
                cirq.Moment(cirq.measure(wires[q], key=f"{name}_{bit}")) for q, _, bit in results
            )
    return moments


def _global_phase(radians: Any, wire: Any) -> list[Any]:
    if isinstance(radians, float):
        return [cirq.global_phase_operation(cmath.exp(1j * radians))]
    # Cirq's JSON has no exponential. These two differ only by the phase.
    return [_power(cirq.ZPowGate, radians, shift=1)(wire), _power(cirq.ZPowGate, -radians)(wire)]


def observables(program: Program) -> list[Any]:
    def product(letters: dict[int, str], factor: float) -> Any:
        paulis = {cirq.LineQubit(qubit): letter for qubit, letter in letters.items()}
        return cirq.PauliString(paulis, coefficient=factor)

    return [
        cirq.PauliSum.from_pauli_strings([product(*term) for term in terms])
        for terms in placed_observables(program)
    ]


def serialize(program: Program) -> str:
    check_room("Cirq", program, bytes_a_gate=600)
    circuit = emit(program)
    try:
        return str(cirq.to_json(circuit, indent=None))
    except TypeError:
        raise cannot_hold("Cirq's JSON", "a function of a symbol") from None
