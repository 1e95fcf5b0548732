"""Datasets from arrays and data frames."""

import warnings
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from qbnn_ir.frontend.data.columns import Column, columns_of
from qbnn_ir.frontend.data.doubts import contradictions, flattened
from qbnn_ir.frontend.data.preparing import prepare
from qbnn_ir.frontend.data.recipes import Classes, Recipe
from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.model.dataset import Dataset, Samples


def dataset(
    inputs: ArrayLike,
    labels: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    threshold: Any = None,
    one_hot: str | Sequence[str] | None = None,
    classes: Classes | None = None,
    keep: Sequence[Any] | None = None,
    best: int | None = None,
    name: str = "rows",
) -> Dataset:
    """Rows of bits, for a network.

    Args:
        inputs: An array or a data frame with a row for each example.
        labels: For each row a bit, a row of bits, or a class as a word or a whole number.
        weights: How many times each row counts.
        threshold: An input is 1 from here up: a number, "median", "quantile(25%)" or
            "thermometer(3)". Give one for all columns, a list, or a dictionary by column.
        one_hot: The columns that hold categories, or "all". Each category gets a bit.
        classes: The classes in order, or a dictionary from each to its bits.
        keep: Leave out the rows of every class but these.
        best: Keep only this many input bits: those that say the most about the label.
        name: What reports call it.

    Returns:
        The rows. `schema.inputs` says what each input bit means.

    Examples:
        >>> rows = qbnn.dataset([[150], [160], [190]], ["no", "no", "yes"], threshold=170)
        >>> rows.inputs.tolist(), rows.labels.tolist()
        ([[0], [0], [1]], [[0], [0], [1]])
    """
    recipe = Recipe(
        threshold=threshold,
        one_hot=one_hot,
        classes=classes,
        keep=keep,
        best=best,
        numbers_are_classes=True,
    )
    points = None if weights is None else Column.of("weights", weights)
    table = _table(columns_of("inputs", inputs), columns_of("labels", labels), points, recipe)
    rows = prepare(table, Dataset, name)
    for warning in flattened(rows) + contradictions(rows):
        warnings.warn(warning.message, stacklevel=2)
    return rows


def samples(
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    one_hot: str | Sequence[str] | None = None,
    classes: Classes | None = None,
    keep: Sequence[Any] | None = None,
    best: int | None = None,
    name: str = "samples",
) -> Samples:
    """Rows of real numbers, for a circuit.

    Args:
        inputs: An array or a data frame with a row for each example.
        targets: For each row a number, a row of numbers, or the name of its class.
        one_hot: The columns that hold categories, or "all". Each category gets an input.
        classes: The classes in order. Without it, words are classes and numbers are not.
        keep: Leave out the rows of every class but these.
        best: Keep only this many inputs: those that say the most about the target.
        name: What reports call it.

    Returns:
        The rows.

    Examples:
        >>> qbnn.samples([[0.1, 2], [0.4, 3]], ["dog", "cat"]).classes
        ('cat', 'dog')
    """
    recipe = Recipe(one_hot=one_hot, classes=classes, keep=keep, best=best)
    table = _table(columns_of("inputs", inputs), columns_of("targets", targets), None, recipe)
    return prepare(table, Samples, name)


def _table(
    inputs: list[Column], labels: list[Column], weight: Column | None, recipe: Recipe
) -> Table:
    return Table.of(inputs, labels, weight, recipe=recipe, labels_are_stated=True)
