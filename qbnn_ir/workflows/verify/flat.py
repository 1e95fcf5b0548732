"""Checking a circuit that is only gates: a bare oracle, or a whole search to be cut into parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from math import pi

from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits, unroll
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.task import Task
from qbnn_ir.proof.prover import Claim
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.progress import working
from qbnn_ir.workflows.verify import pieces
from qbnn_ir.workflows.verify.cutting import cut_search
from qbnn_ir.workflows.verify.parts import Verifier
from qbnn_ir.workflows.verify.pieces import of_stage, running_order
from qbnn_ir.workflows.verify.result import Verdict


def check_flat(
    verifier: Verifier,
    task: Task,
    program: Program,
    angle: float,
    kind: str,
    staged: Sequence[Stage] | None,
) -> Verdict:
    """A circuit that ends by measuring a weight is a search. Any other is one if it cuts like one.

    A plain search may have any number of iterations. A staged one must have those of `staged`.
    """
    weights, gates, measured = verifier.weights, unroll(program.body), set[int]()
    while gates and gates[-1].name == "measure":
        measured.update(gates.pop().qubits)
    if measured.isdisjoint(range(weights)):
        bare = verifier.check([pieces.oracle(program.body, task, angle, kind)])
        if bare.ok or kind != "phase":
            return bare
        return _as_search(verifier, task, gates, angle, staged) or bare
    if fault := _fault_in_readout(program, measured, weights):
        return Verdict(False, reason=fault)
    if weights > 1 and all(len(gate.qubits) == 1 for gate in gates):
        verdict = verifier.check([pieces.preparation(Seq(tuple(gates)), weights)])
        return replace(verdict, stages=(0,)) if verdict.ok else verdict
    advice = "give the bare oracle, with no preparation, diffuser or measurement"
    wanted = "the oracles and diffusers of this plan" if staged else "an oracle and a diffuser"
    undecided = Verdict(None, reason=f"could not find {wanted} in this search; {advice}")
    return _as_search(verifier, task, gates, angle, staged) or undecided


def with_weights_at(program: Program, places: str | Sequence[int | str], weights: int) -> Program:
    """Renumber the qubits so that those named, by register or by number, come first."""
    registers, first = dict(program.registers), list[int]()
    for place in places.replace(",", " ").split() if isinstance(places, str) else places:
        if place in registers:
            first += registers[str(place)]
        elif str(place).isdecimal() and len(str(place)) < 10 and int(place) < program.width:
            first.append(int(place))
        elif registers and not str(place).isdecimal():
            raise unknown("register", str(place), registers)
        else:
            raise error(f"the circuit has no qubit {place}: it has qubits 0 to {program.width - 1}")
    if len(set(first)) < len(first):
        raise error("--weights-at names a qubit twice")
    if len(first) != weights:
        raise error(f"--weights-at names {len(first)} qubits, but {weights} are needed")
    order = [*first, *sorted(set(range(program.width)) - set(first))]
    label = sorted(range(program.width), key=order.__getitem__)
    return replace(
        program,
        body=Seq(tuple([on_qubits(gate, label) for gate in unroll(program.body)])),
        registers=(),
        readout=tuple(
            (name, tuple(qubit if qubit is None else label[qubit] for qubit in bits))
            for name, bits in program.readout
        ),
    )


def misplaced_weights(program: Program, weights: int) -> str:
    """A hint for a failed check, if a later register has just the size of the weights."""
    for name, qubits in program.registers[1:]:
        if len(qubits) == weights:
            order = ", ".join(register for register, _ in program.registers)
            return (
                f". The weights were taken to be the first {weights} qubits, and the registers "
                f"come in the order {order} (tket and Cirq sort them by name); "
                f"if the weights are in '{name}', add --weights-at {name}"
            )
    return ""


def _fault_in_readout(program: Program, measured: set[int], weights: int) -> str | None:
    """Weight i must end in bit i, counted from the start of some register."""
    if skipped := set(range(weights)) - measured:
        return f"the search does not measure weight {min(skipped)}"
    registers = [bits for _, bits in program.readout]
    strings = [[q for bits in registers[start:] for q in bits] for start in range(len(registers))]
    if not strings or any(string[:weights] == list(range(weights)) for string in strings):
        return None
    string = next((s for s in reversed(strings) if len(s) >= weights), strings[0])
    weight = next(i for i in range(weights) if string[i : i + 1] != [i])
    if weight in string:
        return (
            f"the search measures weight {weight} into bit {string.index(weight)}, not bit {weight}"
        )
    return f"the search does not leave the measurement of weight {weight} in bit {weight}"


def _as_search(
    verifier: Verifier, task: Task, gates: list[Gate], angle: float, staged: Sequence[Stage] | None
) -> Verdict | None:
    def expected() -> Iterator[tuple[str, Claim]]:
        stages, empty = [], Seq()
        for number, (criterion, iterations) in enumerate(staged or [Stage(task.criterion, 1)]):
            count = len(staged or ())
            turn, place = angle if number + 1 >= count else pi, of_stage(number, count)
            marking = pieces.oracle(empty, task.restricted(criterion), turn, stage=place)
            reflection = pieces.diffuser(empty, verifier.weights, turn)
            stages.append((marking, reflection, iterations))
        order = running_order(stages) if staged else cycle(stages[0][:2])
        return ((piece.name, piece.claim) for piece in order)

    with working("finding the oracles and diffusers"):
        cut = cut_search(gates, verifier.width, verifier.weights, expected())
    if cut is None or not cut.pieces:
        return None
    verdict = verifier.check(cut.pieces)
    if not verdict.ok:
        return verdict
    if not staged:
        return replace(verdict, stages=(cut.length // 2,))
    if next(islice(expected(), cut.length, None), None):
        return Verdict(False, reason=f"the search stops early, after {cut.length // 2:,} oracles")
    return replace(verdict, stages=tuple(stage.iterations for stage in staged))
