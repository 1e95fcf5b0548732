"""What `compare` returns."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import (
    csv_table,
    html_table,
    html_text,
    markdown_table,
    markdown_text,
    text_table,
)

QBNN, PAPER = "qbnn", "paper"

_COSTS = {
    "qubits": "qubits",
    "gates": "gates",
    "two_qubit": "2q gates",
    "two_qubit_depth": "2q depth",
    "depth": "depth",
    "t": "T",
    "estimated_success": "success",
}


@dataclass(frozen=True)
class Row:
    """One compiler on one source circuit. Counts are None unless it finished."""

    model: str
    compiler: str
    source: str  # "paper" is the -O0 circuit, and "qbnn" the optimised one
    status: str  # "ok", "wrong", "timeout", "crashed", "missing" or "failed"
    verified: bool | None = None
    qubits: int | None = None
    gates: int | None = None
    cx: int | None = None
    two_qubit: int | None = None
    two_qubit_depth: int | None = None
    depth: int | None = None
    depth_is_exact: bool | None = None  # otherwise both depths are upper bounds
    t: int | None = None
    estimated_success: float | None = None
    seconds: float | None = None
    version: str | None = None
    exhaustive: bool | None = None
    checked: int | None = None
    counterexample: str | None = None
    detail: str = ""

    @property
    def outcome(self) -> str:
        if self.status != "ok":
            return self.status
        return "undecided" if not self.verified else "verified" if self.exhaustive else "sampled"


@dataclass(frozen=True)
class Comparison(Result):
    rows: tuple[Row, ...]
    settings: Mapping[str, Any]  # basis, device, seed, timeout, and iterations for networks

    @property
    def ok(self) -> bool:
        """No compiler was shown to be wrong."""
        return all(row.verified is not False for row in self.rows)

    @property
    def by_model(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.model, []).append(row)
        return groups

    @property
    def notes(self) -> list[str]:
        """What a reader of the table must know."""
        versions = {row.compiler: row.version for row in self.rows if row.version}
        given = {name: value for name, value in self.settings.items() if value is not None}
        return [
            "Source 'paper' is the -O0 circuit, and 'qbnn' is qbnn's optimised one.",
            "Settings: " + ", ".join(f"{name} = {value}" for name, value in given.items()) + ".",
            "Versions: " + ", ".join(map(" ".join, versions.items())) + ".",
        ]

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **self.settings, "rows": [asdict(row) for row in self.rows]}

    def as_csv(self) -> str:
        return csv_table([field.name for field in fields(Row)], list(map(astuple, self.rows)))

    def as_markdown(self) -> str:
        parts = []
        for model, rows in self.by_model.items():
            parts += [f"### {markdown_text(model)}", markdown_table(*table(rows))]
            parts += ["\n".join(f"- {markdown_text(remark)}" for remark in remarks(rows))]
        return "\n\n".join(filter(None, [*parts, *map(markdown_text, self.notes)])) + "\n"

    def __str__(self) -> str:
        tables = (
            "\n".join([model, text_table(*table(rows)), *remarks(rows)])
            for model, rows in self.by_model.items()
        )
        return "\n\n".join([*tables, "\n".join(self.notes)])

    def _repr_html_(self) -> str:
        tables = (
            f"<h4>{html_text(model)}</h4>{html_summary(rows)}"
            for model, rows in self.by_model.items()
        )
        return f"{''.join(tables)}<p>{'<br>'.join(map(html_text, self.notes))}</p>"


def table(rows: list[Row]) -> tuple[list[str], list[list[object]]]:
    """The header and the cells, without the counts that no row has."""
    costs = [key for key in _COSTS if any(getattr(row, key) is not None for row in rows)]
    cells: list[list[object]] = [
        [row.compiler, row.source, *(getattr(row, key) for key in costs), row.seconds, row.outcome]
        for row in rows
    ]
    return ["compiler", "source", *(_COSTS[key] for key in costs), "seconds", "outcome"], cells


def remarks(rows: list[Row]) -> list[str]:
    """Why each row that is not verified is not."""
    sources: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        if not row.verified:
            witness = f" (counterexample: {row.counterexample})" if row.counterexample else ""
            sources.setdefault((row.compiler, row.detail + witness), []).append(row.source)
    return [f"{name} on {' and '.join(on)}: {why}" for (name, why), on in sources.items()]


def html_summary(rows: list[Row]) -> str:
    items = "".join(f"<li>{html_text(remark)}</li>" for remark in remarks(rows))
    return html_table(*table(rows)) + (f"<ul>{items}</ul>" if items else "")
