"""The pass `light-cone`."""

from dataclasses import replace

from qbnn_ir.analysis.light_cone import leaves, light_cone
from qbnn_ir.ir.nodes import Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.circuit import lower_operation
from qbnn_ir.model.circuit import Circuit


def prune_light_cone(program: Program) -> Program:
    """Drop the gates that no observable can see. Keeps every expectation, but not the state."""
    if not program.observables:
        return program
    operations = leaves(program.body)
    kept = light_cone(operations, program.observables)
    return replace(program, body=Seq(tuple(operations[position] for position in kept)))


def dropped_gates(circuit: Circuit) -> int:
    """How many of the circuit's gates and evolutions the pass drops."""
    if not circuit.observables:
        return 0
    operations = list(map(lower_operation, circuit.operations))
    return len(operations) - len(light_cone(operations, circuit.observables))
