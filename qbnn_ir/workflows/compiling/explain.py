"""Where a program's gates go, and what each step of its compilation did."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from qbnn_ir.analysis.cost import Cost, Place, count, count_by_section
from qbnn_ir.analysis.counts import Counts, total
from qbnn_ir.ir.nodes import Block
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import definitions, descendants
from qbnn_ir.model.task import Task
from qbnn_ir.passes.registry import PASSES, SYNTHESIS
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import QbnnError
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.compiling.cost import cost_of

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Share:
    """The gates of one block, or of one source line."""

    name: str
    line: int | None
    gates: int
    cx: int
    t: int | None


@dataclass(frozen=True)
class Snapshot:
    """The circuit after a step. The counts are None if it cannot be built."""

    name: str
    qubits: int | None = None
    gates: int | None = None
    cx: int | None = None
    t: int | None = None
    cx_saved: int | None = None


@dataclass(frozen=True)
class Explanation(Result):
    cost: Cost
    blocks: tuple[Share, ...]
    lines: tuple[Share, ...]
    passes: tuple[Snapshot, ...]  # the steps that ran
    ladder: tuple[
        Snapshot, ...
    ]  # other compilations, each with one more pass on the paper's oracle

    def as_dict(self) -> dict[str, Any]:
        tables = {name: list(rows) for name, rows in asdict(self).items() if name != "cost"}
        return self.cost.as_dict() | tables

    def __str__(self) -> str:
        def figures(share: Share) -> tuple[object, ...]:
            return share.gates, share.cx, share.t, f"{share.cx / (self.cost.cx or 1):7.1%}"

        columns = ["gates", "cx", "t", "of cx".rjust(7)]
        tables = [
            self.cost,
            text_table(["block", *columns], ((b.name, *figures(b)) for b in self.blocks)),
            text_table(
                ["line", *columns, "blocks"], ((s.line, *figures(s), s.name) for s in self.lines)
            ),
            _table("step that ran", self.passes),
        ]
        if self.ladder:
            title = "For comparison, other compilations. This circuit went through none of them."
            tables.append(f"{title}\n{_table('with passes up to', self.ladder)}")
        return "\n\n".join(map(str, tables))


def explain(compilation: Compilation) -> Explanation:
    cost, places = cost_of(compilation), count_by_section(compilation.program)
    blocks = _shares(places, lambda place: place[0])
    lines = _shares(places, lambda place: place[1])
    return Explanation(
        cost,
        tuple(sorted(blocks, key=lambda share: -share.cx)),
        tuple(sorted(lines, key=lambda share: share.line or 0)),
        _snapshots(_steps(compilation)),
        _snapshots(_ladder(compilation) if SYNTHESIS in compilation.passes else []),
    )


def _shares(places: Mapping[Place, Counts], key: Callable[[Place], Key]) -> list[Share]:
    groups: dict[Key, list[Place]] = defaultdict(list)
    for place in places:
        groups[key(place)].append(place)
    shares = []
    for group in groups.values():
        names, lines = (list(dict.fromkeys(column)) for column in zip(*group, strict=True))
        counts = total(places[place] for place in group)
        line = lines[0] if len(lines) == 1 else 0
        shares.append(Share(", ".join(names), line or None, counts.gates, counts.cx, counts.t))
    return shares


def _steps(final: Compilation) -> list[tuple[str, Program | None]]:
    """A step that leaves blocks is counted as those blocks would be lowered."""
    steps: list[tuple[str, Program | None]]
    steps = [(name, final.to_gates(p) if _has_blocks(p) else p) for name, p in final.history]
    on_paper = _paper_passes(final) if SYNTHESIS not in final.passes else []
    if on_paper:
        paper = [_other(final, on_paper[:done], "native") for done in range(len(on_paper))]
        steps[:1] = zip([final.lowering, *on_paper], [*paper, steps[0][1]], strict=True)
    return steps


def _ladder(final: Compilation) -> list[tuple[str, Program | None]]:
    """The plain search on the paper's oracle, with one more of the other passes each time."""
    passes = [name for name in final.passes if name != SYNTHESIS]
    names = enumerate(["none (-O0)", *passes])
    return [(name, _other(final, passes[:done], final.options.basis)) for done, name in names]


def _has_blocks(program: Program) -> bool:
    bodies = [program.body, *(definition.body for definition in definitions(program.body))]
    return any(isinstance(node, Block) for body in bodies for node in descendants(body))


def _paper_passes(compilation: Compilation) -> list[str]:
    return [name for name in compilation.passes if name in PASSES and PASSES[name].stage == "paper"]


def _other(final: Compilation, passes: list[str], basis: str) -> Program | None:
    job, plan = final.job, final.plan
    assert isinstance(job, Task)
    options = replace(final.options, max_qubits=None, device=None, basis=basis)
    if SYNTHESIS in final.passes and job.search == "staged":
        other = Compilation(
            replace(job, search="plain", solutions=plan.marked), options, (*passes,)
        )
    else:
        other = Compilation(job, options, (*passes,), plan)
    try:
        return other.program
    except QbnnError:  # too large, or outside the basis, until a later pass
        return None


def _snapshots(steps: list[tuple[str, Program | None]]) -> tuple[Snapshot, ...]:
    snapshots: list[Snapshot] = []
    for name, program in steps:
        if program is None:
            snapshots.append(Snapshot(name))
            continue
        counts, before = count(program), snapshots[-1].cx if snapshots else None
        saved = None if before is None else before - counts.cx
        snapshots.append(Snapshot(name, program.width, counts.gates, counts.cx, counts.t, saved))
    return tuple(snapshots)


def _table(heading: str, snapshots: tuple[Snapshot, ...]) -> str:
    rows = (tuple(asdict(snapshot).values()) for snapshot in snapshots)
    return text_table([heading, "qubits", "gates", "cx", "t", "cx saved"], rows)
