"""Programs as PennyLane quantum functions."""

import inspect
import keyword
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NoReturn

import pennylane as qml

from qbnn_ir.angles import FUNCTIONS, OPERATORS, ZERO, Angle, Symbol
from qbnn_ir.ir.gates import MULTI_CONTROLLED
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.listing import Listing, Routine, placed_observables
from qbnn_ir.targets.sdk import exactly, writable_size
from qbnn_ir.targets.symbols import translate

OPERATIONS = {
    "x": qml.X, "y": qml.Y, "z": qml.Z, "h": qml.Hadamard, "s": qml.S, "t": qml.T, "sx": qml.SX,
    "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ, "p": qml.PhaseShift, "u3": qml.U3, "cx": qml.CNOT,
    "cy": qml.CY, "cz": qml.CZ, "ch": qml.CH, "swap": qml.SWAP, "cp": qml.ControlledPhaseShift,
    "crx": qml.CRX, "cry": qml.CRY, "crz": qml.CRZ, "rxx": qml.IsingXX, "ryy": qml.IsingYY,
    "rzz": qml.IsingZZ, "ccx": qml.Toffoli, "cswap": qml.CSWAP,
}  # fmt: skip
_ADJOINTS = {"sdg": "s", "tdg": "t", "sxdg": "sx"}
# These work on the arrays of NumPy, JAX and PyTorch alike, so PennyLane can differentiate them.
_FUNCTIONS = {**OPERATORS, **{name: getattr(qml.math, name) for name in FUNCTIONS}}


def emit(program: Program) -> Callable[..., Any]:
    """A function of the inputs and then the parameters, by name or position, each one array.

    It returns the expectation of each observable, or the probabilities of what is measured. A
    program with neither returns nothing, and serves as a part of other quantum functions.
    """
    writable_size(program)
    listing, declared = Listing.of(program), (*program.inputs, *program.parameters)
    names = _argument_names([symbol.name for symbol in declared])
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in names.values()])

    def circuit(*values: Any, **named: Any) -> Any:
        given = signature.bind(*values, **named).arguments
        variables = {symbol: _element(given[names[symbol.name]], symbol) for symbol in declared}
        apply = partial(_apply, variables=variables, outcomes={})

        def call(routine: Routine) -> None:
            for gate in routine.gates:
                apply(on_qubits(gate, listing.call_qubits))
            for inner in routine.calls:
                call(inner)

        if program.global_phase != ZERO:  # PennyLane's has the opposite sign
            qml.GlobalPhase(-_radians(program.global_phase, variables))
        for gates, repeats in listing.runs:
            for gate in gates * repeats:
                apply(gate)
        for routine in listing.calls:
            call(routine)
        if expectations := tuple(map(qml.expval, observables(program))):
            return expectations if expectations[1:] else expectations[0]
        return qml.probs([result.qubit for result in listing.results]) if listing.results else None

    circuit.__name__ = circuit.__qualname__ = program.name
    circuit.__signature__ = signature  # type: ignore[attr-defined]
    return circuit


def observables(program: Program) -> list[Any]:
    with qml.QueuingManager.stop_recording():
        sentences = (
            qml.pauli.PauliSentence({qml.pauli.PauliWord(word): factor for word, factor in terms})
            for terms in placed_observables(program)
        )
        return [sentence.operation(wire_order=program.layout[:1] or [0]) for sentence in sentences]


def serialize(program: Program) -> NoReturn:
    raise error(
        "a PennyLane circuit is a Python function, and has no file",
        help='call `qbnn.compile(model).to("pennylane")` in Python, or write `--to qasm3`',
    )


def _argument_names(names: list[str]) -> dict[str, str]:
    """`lambda` cannot name an argument, so it gains an underscore."""
    arguments: dict[str, str] = {}
    for name in dict.fromkeys(names):
        argument = name
        while keyword.iskeyword(argument) or (argument != name and argument in names):
            argument += "_"
        arguments[name] = argument
    return arguments


def _element(array: Any, symbol: Symbol) -> Any:
    """Axes before the array's own are a batch, which PennyLane broadcasts over."""
    if not symbol.index:
        return array
    return (qml.math.stack(array) if isinstance(array, list | tuple) else array)[
        (..., *symbol.index)
    ]


def _radians(angle: Angle, variables: Mapping[Symbol, Any]) -> Any:
    return translate(angle, "PennyLane", variables, _FUNCTIONS)


def _apply(whole: Gate, variables: Mapping[Symbol, Any], outcomes: dict[int, Any]) -> None:
    for name, qubits, angles in exactly(
        whole, lambda name: name in OPERATIONS or name in _ADJOINTS
    ):
        radians = [_radians(angle, variables) for angle in angles]
        if name in OPERATIONS:
            OPERATIONS[name](*radians, wires=qubits)
        elif name in _ADJOINTS:
            qml.adjoint(OPERATIONS[_ADJOINTS[name]](qubits))
        elif name in MULTI_CONTROLLED:
            base = OPERATIONS[MULTI_CONTROLLED[name]](*radians, wires=qubits[-1])
            if qubits[1:]:
                qml.ctrl(base, qubits[:-1])
        elif name == "measure":
            outcomes[qubits[0]] = qml.measure(qubits[0])
        elif name == "if_x":
            qml.cond(outcomes[qubits[0]], qml.X)(qubits[0])
        else:
            qml.cond(outcomes[qubits[0]], qml.CZ)(qubits[1:])
