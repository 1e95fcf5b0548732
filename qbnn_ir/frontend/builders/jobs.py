"""`train` jobs, and the checks that their parts suit each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qbnn_ir.model.dataset import Dataset, Label, Samples, distinct_rows
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task, required_score
from qbnn_ir.options import CHOICES
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, each, together, whole
from qbnn_ir.support.diagnostics import QbnnError, Span, counted, error, quoted

_LEAST = {"iterations": 0, "solutions": 1, "counter_bits": 1}


def task(
    network: Network,
    dataset: Dataset,
    *,
    min_correct: int | str | None = None,
    min_per_class: int | str | Mapping[Any, int | str] | None = None,
    method: str = "counter",
    search: str | None = None,
    iterations: int | str = "auto",
    solutions: int | None = None,
    counter_bits: int | None = None,
    name: str | None = None,
    span: Span | None = None,
) -> Task:
    """A `train` job. The keywords are the settings of its block."""
    if not (isinstance(network, Network) and isinstance(dataset, Dataset)):
        raise error("a task takes a builder's `build()` and a `qbnn.dataset`")
    check_shapes(network, dataset)
    if not network.weight_count:
        help = "remove `weights=` from the layer to train"
        raise error(f"every weight of '{network.name}' is fixed", help=help)
    if min_correct is None:
        min_correct = "100%" if min_per_class is None else 0
    search, *settings = together(
        lambda: job_setting("search", search),
        lambda: job_setting("min_correct", min_correct, dataset),
        lambda: job_setting("min_per_class", min_per_class, dataset) or {},
        lambda: job_setting("method", method),
        lambda: job_setting("iterations", iterations),
        lambda: _solutions(job_setting("solutions", solutions), network.weight_count),
        lambda: job_setting("counter_bits", counter_bits, dataset),
    )
    return replace(
        Task(name or network.name, network, dataset, *settings), span=span, search=search
    )


def job_setting(key: str, value: Any, dataset: Dataset | None = None) -> Any:
    """One setting as the job holds it, checked as far as it can be with no network."""
    if value is None or (key == "iterations" and str(value) == "auto"):
        return None
    with about(key):
        if key in ("method", "search"):
            return choice(key, value, CHOICES[key])
        if key == "min_correct":
            return required_score(value, dataset.total if dataset else limits.POINTS.most)
        if key == "min_per_class":
            return _class_minimums(value, dataset) if dataset else None
        number = whole(key, value, _LEAST[key])
        if key == "counter_bits":
            _check_counter(number, dataset.total if dataset else 0)
        return number


def check_inputs(rows: Dataset | Samples, taker: str, count: int) -> None:
    if rows.inputs.shape[1] != count:
        have = counted(rows.inputs.shape[1], "input")
        raise error(f"the rows of '{rows.name}' have {have}, but '{taker}' takes {count:,}")


def check_shapes(network: Network, rows: Dataset) -> None:
    def check_labels() -> None:
        if rows.labels.shape[1] != len(network.outputs):
            have = counted(rows.labels.shape[1], "bit")
            has = counted(len(network.outputs), "output")
            help = "give each class a bit for each output, like classes=[a=100, b=010, c=001]"
            message = f"the labels of '{rows.name}' have {have}, but '{network.name}' has {has}"
            raise error(message, help=help if rows.classes else None)

    together(lambda: check_inputs(rows, network.name, network.input_count), check_labels)


def class_labels(rows: Dataset) -> Mapping[str, Label]:
    """Classes with no name go by their bits."""
    if rows.classes:
        return rows.classes
    firsts = distinct_rows(rows.labels)
    labels = [[0], [1]] if rows.labels.shape[1] == 1 else sorted(rows.labels[firsts].tolist())
    return {"".join(map(str, label)): tuple(label) for label in labels}


def _class_minimums(amounts: Any, rows: Dataset) -> dict[Label, int]:
    classes, minimums = class_labels(rows), dict[Label, int]()

    def add(name: object, amount: Any) -> None:
        label = classes[choice("class", str(name), classes)]
        total = int(rows.points @ (rows.labels == label).all(axis=1))
        try:
            minimums[label] = max(required_score(amount, total), minimums.get(label, 0))
        except QbnnError:
            help = f"write a whole number from 0 to {total:,}, or a percentage"
            raise error(f"class {quoted(name)} cannot score {quoted(amount)}", help=help) from None

    by_class = amounts if isinstance(amounts, Mapping) else dict.fromkeys(classes, amounts)
    each(lambda entry: add(*entry), by_class.items())
    return {label: minimum for label, minimum in minimums.items() if minimum}


def _solutions(solutions: int | None, weight_count: int) -> int | None:
    with about("solutions"):
        if solutions and (solutions - 1).bit_length() > weight_count:
            raise error(f"there are only 2^{weight_count} weight strings")
    return solutions


def _check_counter(bits: int, total: int) -> None:
    limits.COUNTER_BITS.check(bits)
    if bits < total.bit_length():
        help = f"use at least {total.bit_length()}, or leave `counter_bits` out"
        raise error(f"a counter of {counted(bits, 'bit')} cannot count to {total:,}", help=help)
