"""`import_circuit`: a circuit from another library as a model, with its symbols kept."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qbnn_ir.angles import Angle, substitute
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.gates import FLIPS, GATES, PHASES, SIGNS
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.circuit import Circuit, Operation
from qbnn_ir.model.model import Model
from qbnn_ir.support import limits
from qbnn_ir.support.checks import identifier
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import check_outputs, write_atomically
from qbnn_ir.targets.readers.importing import Importer
from qbnn_ir.targets.readers.reading import is_circuit_text, read
from qbnn_ir.workflows.importing.observables import pauli_sums
from qbnn_ir.workflows.importing.text import model_text
from qbnn_ir.workflows.importing.variables import declare

# A gate with any number of controls, as the gates with 0, 1 and 2 of them.
_FEW_CONTROLS = {family[-1]: family[:-1] for family in (FLIPS, SIGNS, PHASES)}


def import_circuit(
    circuit: Any,
    inputs: str | Iterable[Any] = (),
    observables: str | Iterable[str | Mapping[str, float]] = (),
    *,
    shapes: Mapping[str, int | Sequence[int]] | None = None,
    name: str | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Model:
    """Turn a Qiskit, Cirq, tket, PennyLane or OpenQASM circuit into a model.

    Final measurements and the global phase are left out, since no expectation depends on them.

    Args:
        circuit: The library's object, a PennyLane QNode or quantum function, OpenQASM text, or
            the path of a QASM, QPY or JSON file.
        inputs: The symbols that are inputs, in the order of the data's columns. The rest are
            parameters. `"x"` also names an array, or the symbols `x0`, `x1`, ... together.
        observables: Pauli strings, whose character `i` acts on qubit `i`. A sum is written
            `"ZZ + 0.5*XI"` or `{"ZZ": 1, "XI": 0.5}`. The default is the expectations that a
            PennyLane function returns, and otherwise none.
        shapes: For a PennyLane function, the shape of each argument that it uses as a whole array.
        name: The circuit's name in the model.
        output: A file to write the model to.

    Returns:
        A model with one circuit.

    Examples:
        >>> text = "input float x; input float w; qubit[2] q; ry(w * x) q[0]; cx q[0], q[1];"
        >>> model = qbnn.import_circuit(text, inputs=["x"], observables=["IZ"])
        >>> qbnn.compile(model).expectation([[0.5]], {"w": 2.0}).round(4)
        array([0.5403])
    """
    is_file = isinstance(circuit, str | os.PathLike) and not is_circuit_text(circuit)
    check_outputs([output], [circuit if is_file else None])
    program = read(circuit, shapes=shapes)
    if not program.width:
        raise error("this circuit has no qubits")
    variables = declare(program, inputs)
    sums, width = pauli_sums(observables, program)
    limits.CIRCUIT_QUBITS.check(width)

    def renamed(angle: Angle) -> Angle:
        return substitute(angle, variables.renamed) if variables.renamed else angle

    operations = tuple(
        Operation(gate.name, gate.qubits, tuple(map(renamed, gate.angles)))
        for gate in _language_gates(unroll(program.body), program.width)
    )
    name = identifier(name) if name else Importer().symbol(program.name or "imported").name
    imported = Circuit(name, width, variables.inputs, variables.parameters, operations, sums)
    if output is not None:
        write_atomically(output, model_text(imported))
    return Model(os.fspath(circuit) if is_file else "<circuit>", circuits={name: imported})


def _language_gates(gates: list[Gate], width: int) -> list[Gate]:
    """Without the final measurements, and in the gates that a `circuit` block has."""
    while gates and gates[-1].name == "measure":
        gates.pop()
    written: list[Gate] = []
    touched: set[int] = set()
    for gate in gates:
        kind, controls = GATES[gate.name], len(gate.qubits) - 1
        if kind.base is None and gate.qubits[0] not in touched:
            continue  # a model's qubits start at 0, so an opening reset does nothing
        touched.update(gate.qubits)
        if kind.base is None:
            raise error(
                f"qubit {gate.qubits[0]} is measured or reset before the circuit ends",
                help="a model's circuit is unitary; `qbnn compile` and `qbnn cost` take this one",
            )
        if kind.arity:
            written.append(gate)
        elif controls < len(few := _FEW_CONTROLS[gate.name]):
            written.append(gate._replace(name=few[controls]))
        else:
            written += break_down(gate, width)
        limits.OPERATIONS.check(len(written))
    return written
