"""How the columns of a table become inputs and labels: fitted once, and applied to any rows."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeAlias

Label: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Feature:
    """One input, or one bit of a label: a column as it stands, or a test of that column."""

    column: str
    kind: Literal["bit", "number", ">=", "=="]
    value: float | str = 0  # the threshold, or the category

    def __str__(self) -> str:
        if self.kind in ("bit", "number"):
            return self.column
        value = repr(self.value) if isinstance(self.value, str) else f"{self.value:.10g}"
        return f"{self.column} {self.kind} {value}"


@dataclass(frozen=True)
class Schema:
    """All that is learnt from the training rows in preparing them."""

    inputs: tuple[Feature, ...] = ()
    labels: tuple[Feature, ...] = ()
    classes: Mapping[str, Label] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # every input column, in order, whether or not it is used
    spare_columns: tuple[str, ...] = ()  # those of the table that have no role
    has_header: bool = False  # otherwise columns have only numbers, or the names of arrays
    drops_other_classes: bool = False
    fixed_thresholds: str | None = None  # as they were written; None if anything was fitted

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Schema":
        saved = json.loads(text)
        return cls(
            tuple(Feature(**feature) for feature in saved["inputs"]),
            tuple(Feature(**feature) for feature in saved["labels"]),
            {name: tuple(bits) for name, bits in saved["classes"].items()},
            tuple(saved["columns"]),
            tuple(saved["spare_columns"]),
            saved["has_header"],
            saved["drops_other_classes"],
            saved["fixed_thresholds"],
        )


def feature_names(features: tuple[Feature, ...]) -> tuple[str, ...]:
    """A feature goes by its column's name, unless that column gives several."""
    counts = Counter(feature.column for feature in features)
    return tuple(f.column if counts[f.column] == 1 else str(f) for f in features)
