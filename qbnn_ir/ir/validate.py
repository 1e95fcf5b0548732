"""The rules that every program keeps, before and after each pass."""

from collections.abc import Iterator

from qbnn_ir.angles import PI, Symbol, symbols
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import (
    Amplify,
    Block,
    Call,
    Definition,
    Gate,
    Node,
    Oracle,
    Preparation,
    Reflection,
    Repeat,
    Within,
)
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import definitions, descendants
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError


def validate(program: Program, *, lowered: bool = False) -> None:
    """Raise an error that lists every broken rule. A `lowered` program may hold no blocks."""
    faults = dict.fromkeys(_faults(program, lowered))
    if faults:
        raise QbnnError(*(Diagnostic(f"invalid program: {fault}") for fault in faults))


def _faults(program: Program, lowered: bool) -> Iterator[str]:
    if not 0 <= program.weight_count <= program.width:
        yield f"{program.weight_count} weights do not fit in {program.width} qubits"
    if program.layout and len(set(program.layout) - {None}) != program.width:
        yield f"the layout does not give {program.width} different qubits"
    for observable in program.observables:
        yield from (f"an observable {f}" for f in _qubit_faults(observable.qubits, program.width))
    declared = {*program.inputs, *program.parameters}
    measuring: set[Definition] = set()
    for scope in (
        *definitions(program.body),
        Definition(program.name, program.width, program.body),
    ):
        for node in descendants(scope.body):
            faults = [*_structure_faults(node, measuring, lowered)]
            if isinstance(node, Gate | Block | Call):
                faults += leaf_faults(node, scope.width, declared)
            yield from (f"in {scope.name}, {_describe(node)} {fault}" for fault in faults)
        if _measures(scope.body, measuring):
            measuring.add(scope)


def leaf_faults(leaf: Gate | Block | Call, width: int, declared: set[Symbol]) -> Iterator[str]:
    if isinstance(leaf, Gate):
        yield from _gate_faults(leaf, declared)
    if isinstance(leaf, Call) and len(leaf.qubits) != leaf.definition.width:
        yield f"has {len(leaf.qubits)} qubits, not {leaf.definition.width}"
    yield from _qubit_faults(leaf.qubits, width)


def _structure_faults(node: Node, measuring: set[Definition], lowered: bool) -> Iterator[str]:
    match node:
        case Block() if lowered:
            yield "has not been lowered to gates"
        case Repeat(count) if count < 0:
            yield f"has the negative count {count}"
        case Amplify(prepare, oracle, reflection, iterations):
            if iterations < 0:
                yield f"has the negative count {iterations}"
            kinds = (prepare, Preparation | Amplify), (oracle, Oracle), (reflection, Reflection)
            if not all(isinstance(part, kind) for part, kind in kinds) or oracle.kind != "phase":
                yield "needs a preparation, a phase oracle and a reflection"
            elif type(prepare) is Amplify and {prepare.oracle.angle, prepare.reflection.angle} != {
                PI
            }:
                yield "holds a stage whose oracle and reflection do not give a sign"
        case Within(compute) if _measures(compute, measuring):
            yield "must undo a measurement"
        case Call(definition, _, True) if definition in measuring:
            yield "must undo a measurement"


def _gate_faults(gate: Gate, declared: set[Symbol]) -> Iterator[str]:
    kind = GATES.get(gate.name)
    if kind is None:
        yield "is not in the gate table"
        return
    if len(gate.qubits) != (kind.arity or len(gate.qubits) or 1):
        yield f"has {len(gate.qubits)} qubits, not {kind.arity or 'at least 1'}"
    if len(gate.angles) != kind.angle_count:
        yield f"has {len(gate.angles)} angles, not {kind.angle_count}"
    for angle in gate.angles:
        yield from (
            f"uses the undeclared {name}" for name in symbols(angle) if name not in declared
        )


def _qubit_faults(qubits: tuple[int, ...], width: int) -> Iterator[str]:
    if len(set(qubits)) < len(qubits):
        yield "uses a qubit twice"
    if qubits and not 0 <= min(qubits) <= max(qubits) < width:
        yield f"uses a qubit outside 0 to {width - 1}"


def _measures(body: Node, measuring: set[Definition]) -> bool:
    return any(
        (isinstance(node, Gate) and node.name in GATES and GATES[node.name].base is None)
        or (isinstance(node, Call) and node.definition in measuring)
        for node in descendants(body)
    )


def _describe(node: Node) -> str:
    if isinstance(node, Gate):
        return f"{node.name} on {', '.join(map(str, node.qubits)) or 'nothing'}"
    return f"a call to {node.definition.name}" if isinstance(node, Call) else type(node).__name__
