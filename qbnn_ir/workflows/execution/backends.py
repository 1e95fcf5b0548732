"""Running a Program on an SDK's simulator or on a device.

`backend` is a simulator's name, `ibm:NAME`, or a Qiskit backend, Cirq sampler or tket backend.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir import targets
from qbnn_ir.angles import Symbol
from qbnn_ir.ir.nodes import Readout
from qbnn_ir.ir.program import Program
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Backend, Counts, Floats, Request
from qbnn_ir.targets.symbols import bound
from qbnn_ir.workflows.execution.shots import Estimate, estimate
from qbnn_ir.workflows.execution.templates import Template

DEVICE_SHOTS = 4096
NOTE_VERSION = 1
SHOTS = Limit("shots for an SDK or a device", 10_000_000, "use `--backend native`")
_TEMPLATES: WeakKeyDictionary[Program, Template] = WeakKeyDictionary()


def is_simulator(backend: Any) -> bool:
    """Whether the backend names an SDK's simulator, which has exact answers too."""
    return isinstance(backend, str) and backend != "ibm" and ":" not in backend


def probabilities(program: Program, backend: str) -> Floats:
    """The exact chance of each weight string, where weight `i` is bit `i` of the index."""
    simulator = _simulator(backend, "probabilities")
    with working(f"simulating on {backend}"):
        return simulator.probabilities(replace(program, layout=()))


def sample(
    program: Program, backend: Any, shots: int, seed: int | None = None, *, yes: bool = False
) -> Counts:
    """Shots by weight string. `yes` submits to a real device without asking."""
    if not program.parts(Readout):
        raise error("this program measures nothing", help="leave out `--part oracle`")
    return _sample_all([program], np.empty((1, 0)), backend, shots, seed, yes, {})[0]


def expectation(
    program: Program,
    values: Mapping[Symbol, ArrayLike],
    backend: Any,
    shots: int | None = None,
    seed: int | None = None,
    *,
    yes: bool = False,
) -> Estimate:
    """Each value is one number, or one for each row. Exact on a simulator without `shots`.

    The rows make one job. Calls with the same Program object share its compilation for a device.
    """
    if program not in _TEMPLATES:
        _TEMPLATES[program] = Template.of(program)
    template = _TEMPLATES[program]
    angles, count = template.columns(values), len(program.observables)
    if not len(angles) or not count:
        return Estimate(np.zeros((len(angles), count)), None)
    if shots is None and is_simulator(backend):
        simulator = _simulator(backend, "expectation")
        with working(f"simulating on {backend}"):
            return Estimate(
                simulator.expectation(replace(template.program, layout=()), angles), None
            )
    if shots == 1:
        raise error("an error bar needs at least 2 shots")
    plan = [basis.terms for basis in template.bases]
    needed = [sorted(basis.letters) for basis in template.bases]
    note = {"plan": plan, "observables": count}
    shots = DEVICE_SHOTS if shots is None else shots
    counts = _sample_all(template.measuring, angles, backend, shots, seed, yes, note, needed)
    return estimate(plan, count, counts)


def _simulator(name: str, needs: str) -> Backend:
    if name not in targets.names():
        raise unknown(
            "backend", name, ["native", "qiskit", "cirq", "tket", "pennylane", "ibm:NAME"]
        )
    return targets.backend(name, needs)


def _sample_all(
    programs: Sequence[Program],
    values: Floats,
    backend: Any,
    shots: int,
    seed: int | None,
    yes: bool,
    note: dict[str, Any],
    needed: Sequence[Sequence[int]] = (),
) -> list[Counts]:
    """The counts of each program, for one row of values after another."""
    SHOTS.check(shots := whole("shots", shots, 1))
    if simulates := is_simulator(backend):
        owner, machine = _simulator(backend, "sample"), ""
        programs = [replace(program, layout=()) for program in programs]
    else:
        owner, machine = targets.owner(backend, "sample_on")
    # Independent seeds, within the 31 bits that every SDK takes.
    seeds = np.random.default_rng(seed).integers(2**31, size=len(programs) * len(values)).tolist()
    text = json.dumps({"version": NOTE_VERSION, **note})
    request = Request(programs, shots, seeds[0], _Terminal(yes), text, needed)
    # A device may ask a question, so its backend shows the progress.
    with working(f"simulating on {backend}") if simulates else nullcontext():
        if hasattr(owner, "sample_rows"):
            return owner.sample_rows(machine, request, values)
        rows = [bound(program, row) for row in values for program in programs]
        if simulates:
            return [owner.sample(row, shots, n) for row, n in zip(rows, seeds, strict=True)]
        return owner.sample_on(machine, request._replace(programs=rows, needed=()))


@dataclass(frozen=True)
class _Terminal:
    """Tells the user of a job, on standard error, and asks before it costs anything."""

    yes: bool

    def describe(self, summary: str) -> None:
        print(summary, file=sys.stderr, flush=True)

    def approve(self) -> None:
        if self.yes:
            return
        print("Submit it to the real device? [y/N] ", end="", file=sys.stderr, flush=True)
        try:
            answer = input()
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise error("nothing was submitted", help="`--yes` (`yes=True`) submits without asking")

    def submitted(self, job: str) -> None:
        self.describe(f"Submitted job {job}. `qbnn fetch {job}` gets its result at any time.")
