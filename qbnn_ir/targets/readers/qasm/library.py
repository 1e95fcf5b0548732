"""The gates that OpenQASM files use without declaring them, and gate modifiers."""

from qbnn_ir.ir.gates import GATES, inverse_gate
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.targets.readers.importing import unreadable, with_open_controls

UNITARY = {name: name for name, kind in GATES.items() if kind.base}
# Other spellings of the table's gates.
BUILT_IN = UNITARY | {
    "U": "u3", "u": "u3", "u1": "p", "phase": "p", "CX": "cx", "cu1": "cp", "cphase": "cp",
    "c3x": "mcx", "c4x": "mcx",
}  # fmt: skip
# The rest of stdgates.inc and of Qiskit's qelib1.inc, up to global phase.
PRELUDE = """
gate id a { }
gate u0(duration) a { }
gate u2(phi, lam) a { u3(pi / 2, phi, lam) a; }
gate cu3(theta, phi, lam) a, b { cp(lam) a, b; cry(theta) a, b; cp(phi) a, b; }
gate cu(theta, phi, lam, gamma) a, b { p(gamma) a; cu3(theta, phi, lam) a, b; }
gate csx a, b { h b; cp(pi / 2) a, b; h b; }
gate c3sqrtx a, b, c, d { h d; mcp(pi / 2) a, b, c, d; h d; }
gate rc3x a, b, c, d { mcp(pi / 2) a, b; mcp(-pi / 2) a, b, c; mcz a, b, d; mcx a, b, c, d;
    mcz a, b, c; }
"""
_CONTROLLED = {
    name: wide
    for wide, names in {"mcx": "x cx ccx", "mcz": "z cz", "mcp": "p cp"}.items()
    for name in (wide, *names.split())
}


def inverted(gates: list[Gate]) -> list[Gate]:
    return [inverse_gate(gate) for gate in reversed(gates)]


def controlled(gate: Gate, controls: dict[int, bool]) -> list[Gate]:
    """A built-in gate that acts where each control has the given value."""
    name = _CONTROLLED.get(gate.name, "c" * len(controls) + gate.name)
    if name not in GATES:
        raise unreadable(f"{gate.name} with {len(controls)} controls", "decompose it first")
    zeros = [control for control, value in controls.items() if not value]
    return with_open_controls([Gate(name, (*controls, *gate.qubits), gate.angles)], zeros)
