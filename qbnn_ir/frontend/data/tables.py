"""Columns by their roles, with the user's recipe for preparing them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.data.recipes import Recipe
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, together
from qbnn_ir.support.diagnostics import counted, error, quoted, unknown

Names = str | Sequence[str] | None

_ROW_NUMBERS = re.compile(r"unnamed: \d+( level \d+)?")  # what pandas calls a saved index
_IDENTIFIER = re.compile(r"(.*[ .-])?id|index|idx|row( ?(id|no|number))?|no\.?|#")


@dataclass(frozen=True, eq=False)
class Table:
    """Each of its columns is one value wide."""

    inputs: Sequence[Column]
    labels: Sequence[Column]
    weight: Column | None = None
    recipe: Recipe = Recipe()  # noqa: RUF009
    spare: Sequence[Column] = ()  # identifiers, and the columns that were not chosen
    inputs_are_stated: bool = False  # by the user, and not by default
    labels_are_stated: bool = False

    @classmethod
    def of(
        cls, inputs: Sequence[Column], labels: Sequence[Column], weight: Column | None = None,
        **fields: Any,
    ) -> "Table":  # fmt: skip
        """From columns of any width."""
        first, *others = *inputs, *labels, *filter(None, [weight])
        for other in others:
            if len(other) != len(first):
                one, two = (counted(len(column), "row") for column in (first, other))
                raise error(f"{quoted(first.name)} has {one}, but {quoted(other.name)} has {two}")
        limits.CELLS.check(sum(column.values.size for column in (first, *others)))
        seen = Counter[str]()

        def unique(column: Column) -> Column:
            seen[column.name] += 1
            name = f"{column.name} ({seen[column.name]})"
            return column.renamed(name, column.has_header) if seen[column.name] > 1 else column

        inputs, labels = ([unique(p) for c in role for p in c.parts()] for role in (inputs, labels))
        return cls(inputs, labels, weight, **fields)

    def __len__(self) -> int:
        return len((*self.inputs, *self.labels)[0])

    @property
    def identifier(self) -> Column | None:
        """The column that names each row, if there is one."""
        return next(filter(is_identifier, self.spare), None)

    def take(self, rows: NDArray[np.intp]) -> "Table":
        def taken(columns: Sequence[Column]) -> list[Column]:
            return [column.take(rows) for column in columns if len(column) == len(self)]

        weight = self.weight.take(rows) if self.weight else None
        inputs, labels, spare = map(taken, (self.inputs, self.labels, self.spare))
        return replace(self, inputs=inputs, labels=labels, weight=weight, spare=spare)

    def points(self) -> NDArray[np.int64]:
        return row_points(self.weight) if self.weight else np.ones(len(self), np.int64)


def choose(
    found: Sequence[Column],
    *,
    label: Names = None,
    columns: Names = None,
    weight: Names = None,
    ignore: Names = None,
) -> Table:
    """Give the columns of a file their roles.

    Args:
        found: The file's columns.
        label: The column of labels, a list of them, or `none`. By default it is the last.
        columns: The inputs, in order. By default they are all the columns with no other role.
        weight: A column of whole numbers: how many times each row counts.
        ignore: Columns to leave out. One that names the rows, such as `id`, is left out anyway.
    """
    find = finder(found)
    is_unlabelled = label == "none" and "none" not in (column_key(c.name) for c in found)
    labels, inputs, points, ignored = together(
        lambda: [] if is_unlabelled else find("label", label),
        lambda: find("columns", columns),
        lambda: find("weight", weight),
        lambda: find("ignore", ignore),
    )
    for column in set(inputs) & set(labels):
        raise error(f"column {quoted(column.name)} is both an input and a label")
    stated: dict[str, Any] = {
        "inputs_are_stated": bool(inputs),
        "labels_are_stated": bool(labels) or is_unlabelled,
    }
    taken = {*labels, *inputs, *points, *ignored}
    free = [column for column in found if column not in taken and not is_identifier(column)]
    if free and not stated["labels_are_stated"]:
        labels = [free.pop()]
    inputs = inputs or free
    if len(points) > 1 or not (inputs or labels):
        raise error("a data file needs columns of inputs, a label, and at most one weight")
    taken |= {*labels, *inputs}
    spare = [column for column in found if column not in taken or column in ignored]
    return Table.of(inputs, labels, *points, spare=spare, **stated)


def is_identifier(column: Column) -> bool:
    """It has the name of one, and no two rows share a value."""
    key = column_key(column.name)
    if _ROW_NUMBERS.fullmatch(key):
        return True
    is_named_so = column.has_header and _IDENTIFIER.fullmatch(key)
    return bool(is_named_so and len(column.distinct[0]) == len(column) and not column.is_bits)


def row_points(column: Column) -> NDArray[np.int64]:
    if column.values.shape[1] > 1:
        raise error("expected one weight for each row")
    numbers = column.numbers().astype(float)
    column.require((numbers >= 1) & (numbers % 1 == 0), "is not a whole number from 1 up")
    limits.POINTS.check(int(np.minimum(numbers, 1e300).sum()))
    return numbers.ravel().astype(np.int64)


def listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def finder(columns: Sequence[Column]) -> Callable[[str, Names], list[Column]]:
    """Finds the columns that a setting names. An array's name stands for all its columns.

    In Python, a column may also be given by its position.
    """
    by_key: dict[str, list[Column]] = {}
    by_array: dict[str, list[Column]] = {}
    for column in columns:
        by_key.setdefault(column_key(column.name), []).append(column)
        if not column.has_header and column.name.endswith("]"):
            by_array.setdefault(column_key(column.name.rpartition("[")[0]), []).append(column)

    def find(setting: str, names: Names) -> list[Column]:
        chosen = []
        with about(setting):
            for name in listed(names):
                similar = by_key.get(column_key(name), [])
                matches = [column for column in similar if column.name == name] or similar
                if len(matches) > 1:
                    raise error(f"the file has {len(matches)} columns called {quoted(name)}")
                if not matches and isinstance(name, int) and 0 <= name < len(columns):
                    matches = [columns[name]]
                if not (matches := matches or by_array.get(column_key(name), [])):
                    raise unknown("column", str(name), (column.name for column in columns))
                chosen += matches
        return chosen

    return find
