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

QBNN, PAPER, TEXTBOOK = "qbnn", "paper", "textbook"
NONE = "none"  # the compiler of a user's circuit as it stands

COUNTS = {
    "cx_per_solution": "CX per solution",
    "cx": "CX",
    "success_probability": "success",
    "t": "T",
    "qubits": "qubits",
    "gates": "gates",
    "depth": "depth",
    "two_qubit_depth": "2q depth",
    "estimated_success": "no error",
}
_SOURCES = {
    QBNN: "'qbnn' is qbnn's own circuit",
    TEXTBOOK: "'textbook' has the rows folded in and neurons as adders",
    PAPER: "'paper' is the -O0 circuit",
}


@dataclass(frozen=True)
class Row:
    """One compiler on one source circuit. Counts are None unless it gave a circuit."""

    model: str
    compiler: str  # on "paper" and "textbook", "qbnn" only builds them, and optimises nothing
    source: str  # "paper", "textbook", "qbnn", or the name of a user's circuit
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
    estimated_success: float | None = None  # the chance of no error on the device
    seconds: float | None = None
    version: str | None = None
    exhaustive: bool | None = None
    checked: int | None = None
    counterexample: str | None = None
    detail: str = ""
    proved: bool | None = None  # every weight string is covered, and not just a sample
    setting: str = ""
    best_so_far: bool = False  # the compiler had more to try
    stopped: str = ""  # and why it did not
    success_probability: float | None = None  # of a whole search
    success_is_exact: bool | None = None  # otherwise it and the next are estimates
    cx_per_solution: int | None = None

    @property
    def label(self) -> str:
        """The source, and then whatever optimised it."""
        is_as_built = self.compiler == NONE or (self.compiler == QBNN and self.source in _SOURCES)
        return self.source if is_as_built else f"{self.source} + {self.compiler}"

    @property
    def outcome(self) -> str:
        if self.status != "ok":
            return self.status
        return "undecided" if not self.verified else "proved" if self.proved else "sampled"


@dataclass(frozen=True)
class Standings:
    """One model's rows, cheapest first. Only a circuit that passed its check has a place."""

    rows: list[Row]
    measure: str  # the field of Row by which they are ranked

    @classmethod
    def of(cls, rows: list[Row], objective: str) -> "Standings":
        passed = [row for row in rows if row.verified]
        measure = objective if any(getattr(row, objective) is not None for row in passed) else "cx"
        if measure == "cx" and any(row.cx_per_solution for row in passed):
            measure = "cx_per_solution"

        def place(row: Row) -> tuple[Any, ...]:
            value = getattr(row, measure)
            return (
                not row.verified,
                value is None,
                value,
                row.label != row.source,
                row.source != QBNN,
            )

        return cls(sorted(rows, key=place), measure)

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.verified and self.value(row) is not None]

    def value(self, row: Row) -> int | None:
        value: int | None = getattr(row, self.measure)
        return value

    def ratio(self, row: Row) -> float | None:
        """How many times the cheapest a row costs."""
        value, least = self.value(row), self.value(self.ranked[0]) if self.ranked else None
        if not (value and least and row.verified):
            return None
        return round(value / least, 2 if value < 10 * least else 1 if value < 100 * least else None)

    @property
    def answer(self) -> str:
        """Which is cheapest, and how it stands against the best from each other source."""
        if not self.ranked:
            return "No circuit passed its check, so none is ranked."
        first, best = self.ranked[0], dict[str, Row]()
        for row in self.ranked:
            best.setdefault(row.source, row)
        about = "about " * (first.success_is_exact is False and self.measure == "cx_per_solution")
        unit = "layers" if self.measure == "depth" else COUNTS[self.measure]
        check = "proved" if first.proved else "checked on a sample, not proved"
        text = f"Cheapest: {first.label}, with {about}{self.value(first):,} {unit} ({check})."
        others = [
            f"{row.label} needs "
            + (
                "the same"
                if self.value(row) == self.value(first)
                else f"{self.ratio(row):,} times that"
                if self.ratio(row)
                else f"{self.value(row):,}"
            )
            for row in list(best.values())[1:]
        ]
        return f"{text} Of the other sources, {'; '.join(others)}." if others else text

    def table(self) -> tuple[list[str], list[list[object]]]:
        """The header and the cells, without the counts that no row has."""
        keys = [key for key in COUNTS if any(getattr(row, key) is not None for row in self.rows)]
        keys.sort(key=lambda key: key != self.measure)
        header = ["circuit", "x best", *(COUNTS[key] for key in keys), "seconds", "outcome"]
        cells: list[list[object]] = [
            [
                row.label + " *" * row.best_so_far,
                self.ratio(row),
                *(getattr(row, key) for key in keys),
                row.seconds,
                row.outcome,
            ]
            for row in self.rows
        ]
        return header, cells

    @property
    def remarks(self) -> list[str]:
        """What the marks mean, and why each row that did not pass its check did not."""
        labels: dict[str, list[str]] = {}
        for row in self.rows:
            witness = f" (counterexample: {row.counterexample})" if row.counterexample else ""
            if not row.verified:
                labels.setdefault(row.detail + witness, []).append(row.label)
        stops = dict.fromkeys(row.stopped for row in self.rows if row.best_so_far)
        remarks = [f"* The compiler's best so far: {'; '.join(stops)}."] * bool(stops)
        if any(row.success_is_exact is False for row in self.rows):
            remarks.append("Success and CX per solution rest on an estimated count of solutions.")
        return remarks + [f"{', '.join(names)}: {why}" for why, names in labels.items()]

    @property
    def settings(self) -> list[str]:
        labels: dict[str, list[str]] = {}
        for row in self.rows:
            if row.setting:
                labels.setdefault(row.setting, []).append(row.label)
        return [f"{', '.join(names)}: {setting}" for setting, names in labels.items()]

    def html(self) -> str:
        def items(texts: list[str]) -> str:
            return f"<ul>{''.join(f'<li>{html_text(text)}</li>' for text in texts)}</ul>"

        settings = (
            f"<details><summary>What each compiler ran</summary>{items(self.settings)}</details>"
        )
        return html_table(*self.table()) + items(self.remarks) + settings


@dataclass(frozen=True)
class Comparison(Result):
    rows: tuple[Row, ...]
    settings: Mapping[str, Any]  # what all rows share: the basis, device, seed, time limit, ...

    @property
    def ok(self) -> bool:
        """No circuit was shown to be wrong."""
        return all(row.verified is not False for row in self.rows)

    @property
    def by_model(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.model, []).append(row)
        return groups

    @property
    def standings(self) -> dict[str, Standings]:
        objective = self.settings.get("objective", "cx")
        return {model: Standings.of(rows, objective) for model, rows in self.by_model.items()}

    @property
    def notes(self) -> list[str]:
        """What a reader of the table must know."""
        versions = {row.compiler: row.version for row in self.rows if row.version}
        given = {name: value for name, value in self.settings.items() if value is not None}
        sources = [
            text for name, text in _SOURCES.items() if any(r.source == name for r in self.rows)
        ]
        return [
            ", ".join(sources) + ". 'A + B' is circuit A after compiler B.",
            "Settings: " + ", ".join(f"{name} = {value}" for name, value in given.items()) + ".",
            "Versions: " + ", ".join(map(" ".join, versions.items())) + ".",
        ]

    def as_dict(self) -> dict[str, Any]:
        answers = {model: standings.answer for model, standings in self.standings.items()}
        rows = [asdict(row) for row in self.rows]
        return {"ok": self.ok, "answers": answers, **self.settings, "rows": rows}

    def as_csv(self) -> str:
        return csv_table([field.name for field in fields(Row)], list(map(astuple, self.rows)))

    def as_markdown(self) -> str:
        parts = []
        for model, standings in self.standings.items():
            parts += [f"### {markdown_text(model)}", markdown_text(standings.answer)]
            parts += [markdown_table(*standings.table())]
            lines = [*standings.remarks, *standings.settings]
            parts += ["\n".join(f"- {markdown_text(line)}" for line in lines)]
        return "\n\n".join(filter(None, [*parts, *map(markdown_text, self.notes)])) + "\n"

    def __str__(self) -> str:
        tables = (
            "\n".join([f"{model}: {of.answer}", "", text_table(*of.table()), *of.remarks])
            for model, of in self.standings.items()
        )
        return "\n\n".join([*tables, "\n".join(self.notes)])

    def _repr_html_(self) -> str:
        tables = (
            f"<h4>{html_text(model)}</h4><p>{html_text(standings.answer)}</p>{standings.html()}"
            for model, standings in self.standings.items()
        )
        return f"{''.join(tables)}<p>{'<br>'.join(map(html_text, self.notes))}</p>"
