"""The user's own circuits: reading them, finding what they are, and comparing like with like."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qbnn_ir.angles import PI, substitute
from qbnn_ir.ir.nodes import Oracle, Part
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.lower.search import lower_search
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.plan import SearchPlan
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.subprocesses import Stopped
from qbnn_ir.targets.symbols import symbol_names, with_angles
from qbnn_ir.workflows.compare.contestants import Entry
from qbnn_ir.workflows.compare.result import PAPER, QBNN, TEXTBOOK
from qbnn_ir.workflows.compare.runner import Runner


@dataclass(frozen=True)
class OwnCircuit:
    program: Program
    is_oracle: bool = False
    iterations: int | None = None  # if it is a search that passed its check


def read_circuits(circuits: Any) -> dict[str, Program]:
    """The user's circuits by name: a key, a file's stem, or else "circuit"."""
    from qbnn_ir.targets.readers.reading import read

    if circuits is None:
        return {}
    if isinstance(circuits, Mapping):
        named: Iterable[tuple[Any, Any]] = circuits.items()
    else:
        listed = circuits if isinstance(circuits, list | tuple) else [circuits]
        named = ((_stem(circuit), circuit) for circuit in listed)
    programs: dict[str, Program] = {}
    for name, circuit in named:
        label = str(name)
        while label in (PAPER, TEXTBOOK, QBNN, *programs):
            label += "'"
        programs[label] = circuit if isinstance(circuit, Program) else read(circuit)
    return programs


def _stem(circuit: Any) -> str:
    is_path = isinstance(circuit, os.PathLike) or (isinstance(circuit, str) and ";" not in circuit)
    return Path(circuit).stem if is_path else "circuit"


def examined(
    job: Task | Circuit, name: str, program: Program, options: Options, runner: Runner
) -> OwnCircuit:
    """Only a check can tell a bare oracle from a search that does not end by measuring."""
    program = _in_terms_of(job, name, program)
    if isinstance(job, Circuit) or options.part != "all":
        return OwnCircuit(program, is_oracle=isinstance(job, Task))
    unrouted = replace(options, device=None, basis="cx")
    with suppress(Stopped):
        if (verdict := runner.judge(job, Entry(program, ""), unrouted).verdict).ok:
            return OwnCircuit(program, verdict.iterations is None, verdict.iterations)
    return OwnCircuit(program, is_oracle=not (program.search or program.readout))


def on_equal_terms(job: Task | Circuit, ours: Options, circuits: Collection[OwnCircuit]) -> Options:
    """Unless the options say, compare what the user's circuits are, or else one iteration."""
    if isinstance(job, Circuit) or ours.part != "all" or ours.iterations is not None:
        return ours
    if ours.exact_amplification or job.search == "staged":
        return replace(ours, iterations="auto", search=job.search)
    if circuits and all(circuit.is_oracle for circuit in circuits):
        return replace(ours, part="oracle")
    is_one_iteration = all(circuit.iterations in (None, 1) for circuit in circuits)
    return replace(ours, iterations=1 if is_one_iteration else "auto")


def _in_terms_of(job: Task | Circuit, name: str, program: Program) -> Program:
    """A user's circuit with the model's weights, or with its symbols and observables."""
    needed = job.network.weight_count if isinstance(job, Task) else job.qubit_count
    if program.width < needed:
        raise error(
            f"the circuit '{name}' has {program.width} qubits, and the model needs {needed}"
        )
    theirs = (*program.inputs, *program.parameters)
    if isinstance(job, Task):
        if theirs:
            message = f"the circuit '{name}' has an unbound parameter, {theirs[0]}"
            raise error(message, help="bind it first")
        return replace(program, weight_count=needed)

    model = lower_circuit(job)
    ours = {text: symbol for symbol, text in symbol_names(model).items()}
    texts = symbol_names(program)
    if unknown := [symbol for symbol in theirs if texts[symbol] not in ours]:
        message = f"the circuit '{name}' has the symbol {unknown[0]}, which the model lacks"
        raise error(message, help=f"name its symbols as the model does: {', '.join(ours)[:200]}")
    renamed = {symbol: ours[texts[symbol]] for symbol in theirs}
    body = with_angles(program, lambda angle: substitute(angle, renamed)).body
    return replace(model, body=body, width=program.width)


def as_oracle(task: Task, program: Program, options: Options) -> Program:
    """A circuit that is known to be a bare oracle, typed as one."""
    if program.parts(Part):
        return program
    kind: Any = {"controlled-oracle": "controlled", "bit-oracle": "bit"}.get(options.part, "phase")
    return replace(program, body=Oracle(program.body, criterion=task.criterion, kind=kind))


def as_search(oracle: Program, plan: SearchPlan, options: Options) -> Program:
    """An oracle in the plain search, with the diffuser that the other sources have."""
    if plan.angle != PI:
        raise error("a bare oracle gives a sign, and exact amplification needs another phase")
    return lower_blocks(lower_search(plan, [oracle]), replace(options, measured_uncompute=False))
