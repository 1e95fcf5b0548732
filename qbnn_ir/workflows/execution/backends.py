"""Running a Program on an SDK's simulator or on a device.

`backend` is a simulator's name, `ibm:NAME`, or a Qiskit backend, Cirq sampler or tket backend.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir import targets
from qbnn_ir.angles import Angle, Symbol, evaluate, show, symbols
from qbnn_ir.ir.nodes import Readout
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.protocol import Backend, Counts, Floats, Request
from qbnn_ir.targets.symbols import bound, with_angles
from qbnn_ir.workflows.execution.shots import Estimate, estimate, settings

DEVICE_SHOTS = 4096
NOTE_VERSION = 1
SHOTS = Limit("shots for an SDK or a device", 10_000_000, "use `--backend native`")


def is_simulator(backend: Any) -> bool:
    """Whether the backend names an SDK's simulator, which has exact answers too."""
    return isinstance(backend, str) and backend != "ibm" and ":" not in backend


def probabilities(program: Program, backend: str) -> Floats:
    """The exact chance of each weight string, where weight `i` is bit `i` of the index."""
    return _simulator(backend, "probabilities").probabilities(replace(program, layout=()))


def sample(
    program: Program, backend: Any, shots: int, seed: int | None = None, *, yes: bool = False
) -> Counts:
    """Shots by weight string. `yes` submits to a real device without asking."""
    if not program.parts(Readout):
        raise error("this program measures nothing", help="leave out `--part oracle`")
    return _sample_all([program], backend, shots, seed, yes, {})[0]


def expectation(
    program: Program,
    values: Mapping[Symbol, ArrayLike],
    backend: Any,
    shots: int | None = None,
    seed: int | None = None,
    *,
    yes: bool = False,
) -> Estimate:
    """Each value is one number, or one for each row. Exact on a simulator without `shots`."""
    program, angles = _with_plain_angles(program, values)
    if not angles.shape[0] or not program.observables:
        return Estimate(np.zeros((len(angles), len(program.observables))), None)
    if shots is None and is_simulator(backend):
        simulator = _simulator(backend, "expectation")
        return Estimate(simulator.expectation(replace(program, layout=()), angles), None)
    if shots == 1:
        raise error("an error bar needs at least 2 shots")
    bases = settings(program)
    rows = (bound(program, row) for row in angles)
    programs = [basis.measuring(row) for row in rows for basis in bases]
    plan, count = [basis.terms for basis in bases], len(program.observables)
    note = {"plan": plan, "observables": count}
    shots = DEVICE_SHOTS if shots is None else shots
    return estimate(plan, count, _sample_all(programs, backend, shots, seed, yes, note))


def _with_plain_angles(
    program: Program, values: Mapping[Symbol, ArrayLike]
) -> tuple[Program, Floats]:
    """Each symbolic angle becomes a parameter of its own, with a column of values.

    The SDKs then bind numbers only, whatever names and functions the angles use.
    """
    plain: dict[Angle, Symbol] = {}

    def name(angle: Angle) -> Angle:
        if not any(symbols(angle)):
            return angle
        return plain.setdefault(angle, Symbol("angle", (len(plain),)))

    renamed = with_angles(program, name)
    (rows,) = np.broadcast_shapes((1,), *map(np.shape, values.values()))
    columns = np.empty((rows, len(plain)))
    for column, angle in enumerate(plain):
        columns[:, column] = evaluate(angle, values)
        if not np.isfinite(columns[:, column]).all():
            raise error(f"the angle {show(angle)} is not a finite number for these values")
    return replace(renamed, inputs=(), parameters=tuple(plain.values())), columns


def _simulator(name: str, needs: str) -> Backend:
    if name not in targets.names():
        raise unknown("backend", name, ["native", "qiskit", "cirq", "tket", "ibm:NAME"])
    return targets.backend(name, needs)


def _sample_all(
    programs: Sequence[Program],
    backend: Any,
    shots: int,
    seed: int | None,
    yes: bool,
    note: dict[str, Any],
) -> list[Counts]:
    if not hasattr(shots, "__index__") or shots < 1:
        raise error(f"shots must be a whole number from 1 up, not {shots!r}")
    SHOTS.check(shots)
    # Independent seeds, within the 31 bits that every SDK takes.
    seeds = np.random.default_rng(seed).integers(2**31, size=len(programs)).tolist()
    if is_simulator(backend):
        simulator = _simulator(backend, "sample")
        return [
            simulator.sample(replace(program, layout=()), int(shots), program_seed)
            for program, program_seed in zip(programs, seeds, strict=True)
        ]
    owner, machine = targets.owner(backend, "sample_on")
    text = json.dumps({"version": NOTE_VERSION, **note})
    return owner.sample_on(machine, Request(programs, int(shots), seeds[0], _Terminal(yes), text))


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
