"""Controls, inverses and powers of lists of gates, exact in their global phase."""

import cmath
import math
from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from qbnn_ir.angles import PI, symbols
from qbnn_ir.ir.gates import GATES, Matrix, base_matrix, decompose, inverse_gate
from qbnn_ir.ir.nodes import Gate, gate
from qbnn_ir.targets.readers.importing import (
    READ_GATES,
    one_qubit_gates,
    unreadable,
    with_open_controls,
)

# A gate's name without the letters that stand for controls: ccx is x, and mcp is p.
_UNCONTROLLED = {name: base for name in GATES if (base := name.lstrip("mc")) in GATES}
_FIXED_PHASES = {"s": PI / 2, "sdg": -PI / 2, "t": PI / 4, "tdg": -PI / 4}


def each_once(change: Callable[[Gate], Gate], gates: list[Gate]) -> list[Gate]:
    """`change` on every gate. A long list is mostly the same few objects, which stay shared."""
    if len(gates) < 64:
        return [change(step) for step in gates]
    identities = list(map(id, gates))
    changed = {key: change(step) for key, step in dict(zip(identities, gates, strict=True)).items()}
    return list(map(changed.__getitem__, identities))


def inverted(gates: list[Gate]) -> list[Gate]:
    return each_once(inverse_gate, gates[::-1])


def controlled(gates: list[Gate], controls: Mapping[int, bool]) -> list[Gate]:
    """Gates that act only where each control qubit has the given value."""
    if not controls:
        return gates
    parts = [part for step in gates for part in _under_controls(step, tuple(controls))]
    return with_open_controls(parts, [qubit for qubit, value in controls.items() if not value])


def power(gates: list[Gate], exponent: float) -> list[Gate]:
    """A fraction is taken of each eigenvalue's angle, which lies above -pi and up to pi."""
    if exponent.is_integer():
        times = abs(int(exponent)) if gates else 0
        READ_GATES.check(len(gates) * times)
        return (inverted(gates) if exponent < 0 else gates) * times
    if any(symbol for step in gates for angle in step.angles for symbol in symbols(angle)):
        raise unreadable("a fractional power of a gate whose angle is an input")
    match gates:
        case [Gate("swap", (first, second))]:
            turn = gate("cx", second, first)
            return [turn, *power([gate("cx", first, second)], exponent), turn]
        case [Gate(name, (*controls, target)) as only] if controls and len(base_matrix(only)) == 2:
            root = _one_qubit_power(base_matrix(only), exponent, target)
            return controlled(root, dict.fromkeys(controls, True))
    qubits = {qubit for step in gates for qubit in step.qubits}
    if len(qubits) > 1:
        name = gates[0].name if len(gates) == 1 else "a declared gate on several qubits"
        raise unreadable(f"a fractional power of {name}", "decompose it first")
    factors = [base_matrix(g) if g.qubits else base_matrix(g)[1, 1] * np.eye(2) for g in gates]
    product = reduce(np.matmul, reversed(factors), np.eye(2, dtype=np.complex128))
    return _one_qubit_power(product, exponent, min(qubits, default=0))


def _one_qubit_power(matrix: Matrix, exponent: float, qubit: int) -> list[Gate]:
    from scipy.linalg import schur  # slow to import

    diagonal, basis = schur(matrix, output="complex")
    # Rounding must not move an eigenvalue of -1 to the other side of the branch cut.
    angles = [
        math.pi if abs(value + 1) < 1e-12 else cmath.phase(value) for value in diagonal.diagonal()
    ]
    root = basis * np.exp(1j * exponent * np.array(angles)) @ basis.conj().T
    return one_qubit_gates(root, qubit)


def _under_controls(whole: Gate, controls: tuple[int, ...]) -> list[Gate]:
    if not whole.qubits:  # a global phase becomes a phase on the controls
        return _under_controls(Gate("p", controls[-1:], whole.angles), controls[:-1])
    name = _UNCONTROLLED.get(whole.name, whole.name)
    qubits, angles = (*controls, *whole.qubits), whole.angles
    if name in _FIXED_PHASES:
        name, angles = "p", (_FIXED_PHASES[name],)
    count = len(qubits) - (GATES[name].arity or 1)
    for spelling in ("c" * count + name, f"mc{name}"):
        if spelling in GATES:
            return [Gate(spelling, qubits, angles)]
    controls, targets = qubits[:count], qubits[count:]

    def conjugated(middle: Gate, *before: Gate) -> list[Gate]:
        """Only the middle needs the controls: without it the rest cancels."""
        return [*before, *_under_controls(middle, controls), *inverted(list(before))]

    target = targets[-1]
    match name:
        case "y":
            return conjugated(gate("x", target), gate("sdg", target))
        case "h":
            return conjugated(gate("x", target), gate("ry", target, angle=PI / 4))
        case "sx" | "sxdg":
            return conjugated(gate(name.replace("x", ""), target), gate("h", target))
        case "rx":
            return conjugated(Gate("rz", targets, angles), gate("h", target))
        case "ry":
            return conjugated(Gate("rz", targets, angles), gate("sx", target))
        case "swap":
            return conjugated(gate("cx", *targets), gate("cx", *targets[::-1]))
        case "rz":
            parts = [Gate("p", targets, angles), Gate("mcp", (), (-angles[0] / 2,))]
        case "u3":
            theta, phi, lam = angles
            turns = ("p", lam), ("ry", theta), ("p", phi)
            parts = [gate(kind, target, angle=angle) for kind, angle in turns if angle != 0 * PI]
        case _:
            parts = decompose(whole, lambda part: part is not whole)
    return [step for part in parts for step in _under_controls(part, controls)]
