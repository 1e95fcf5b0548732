"""Where a program's gates go, and what each pass saved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from qbnn_ir.analysis.cost import Cost, Counts, Place, count, count_by_section, total
from qbnn_ir.model.task import Task
from qbnn_ir.passes.registry import SYNTHESIS
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import QbnnError
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table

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
class Stage:
    """The circuit after a pass and all before it. The counts are None if it cannot be built."""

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
    passes: tuple[Stage, ...]

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("cost"), **{name: list(rows) for name, rows in fields.items()}}

    def __str__(self) -> str:
        def figures(share: Share) -> tuple[object, ...]:
            return share.gates, share.cx, share.t, f"{share.cx / (self.cost.cx or 1):7.1%}"

        columns = ["gates", "cx", "t", "of cx".rjust(7)]
        tables = (
            self.cost,
            text_table(["block", *columns], ((b.name, *figures(b)) for b in self.blocks)),
            text_table(
                ["line", *columns, "blocks"], ((s.line, *figures(s), s.name) for s in self.lines)
            ),
            text_table(
                ["after pass", "qubits", "gates", "cx", "t", "cx saved"],
                (tuple(asdict(stage).values()) for stage in self.passes),
            ),
        )
        return "\n\n".join(map(str, tables))


def explain(compilation: Compilation) -> Explanation:
    places = count_by_section(compilation.program)
    blocks = _shares(places, lambda place: place[0])
    lines = _shares(places, lambda place: place[1])
    return Explanation(
        compilation.cost,
        tuple(sorted(blocks, key=lambda share: -share.cx)),
        tuple(sorted(lines, key=lambda share: share.line or 0)),
        _stages(compilation),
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


def _stages(final: Compilation) -> tuple[Stage, ...]:
    job, names = final.job, ("none (-O0)", *final.passes)
    if isinstance(job, Task) and final.is_search:  # so that no stage sweeps the weights again
        job = replace(job, solutions=final.marked)
    stages: list[Stage] = []
    for done, name in enumerate(names):
        passes = final.passes[:done]
        budget = final.options.max_qubits if SYNTHESIS in passes else None
        partial = Compilation(job, replace(final.options, max_qubits=budget, device=None), passes)
        is_final = passes == final.passes and final.options.device is None
        stages.append(_stage(name, final if is_final else partial, stages))
    if final.options.device is not None:
        stages.append(_stage("routing", final, stages))
    return tuple(stages)


def _stage(name: str, compilation: Compilation, earlier: list[Stage]) -> Stage:
    try:
        program = compilation.program
    except QbnnError:  # too large, or outside the basis, until a later pass
        return Stage(name)
    counts, before = count(program), earlier[-1].cx if earlier else None
    saved = None if before is None else before - counts.cx
    return Stage(name, program.width, counts.gates, counts.cx, counts.t, saved)
