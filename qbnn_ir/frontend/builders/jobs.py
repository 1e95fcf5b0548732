"""`train` jobs, and the checks that their parts suit each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qbnn_ir.frontend.data.wiring import class_labels, for_network
from qbnn_ir.model.dataset import Dataset, Label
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
    """A `train` job: the search for the weights with which a network does well on a dataset.

    Args:
        network: What `NetworkBuilder.build` gives, or one of a model's networks.
        dataset: The training rows.
        min_correct: The least score to mark: a number, or a percentage such as "90%".
        min_per_class: The least score within each class: one for all, or a dictionary by class.
        method: How the oracle counts correct rows: "counter" or "qpe".
        search: "plain" or "staged". By default each command chooses.
        iterations: How many Grover iterations to make, or "auto" for the best number.
        solutions: The number of marked strings, if it is known.
        counter_bits: Widens the counter of the paper's circuit.
        name: The job's name. By default it is the network's.
        span: Where a model file declares it, for messages.

    Returns:
        The job, to pass to `qbnn.compile`, `qbnn.train` or `qbnn.evaluate`.

    Examples:
        >>> net = qbnn.NetworkBuilder()
        >>> net.output(net.neuron("y", net.input("x", 2)))
        >>> qbnn.task(net.build(), qbnn.dataset([[0, 1], [1, 1]], [1, 0])).min_correct
        2
    """
    if not (isinstance(network, Network) and isinstance(dataset, Dataset)):
        raise error("a task takes a builder's `build()` and a `qbnn.dataset`")
    dataset = for_network(dataset, network)
    if network.argmax:
        _check_units(dataset, network.name, len(network.argmax.layer.units))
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


def _check_units(rows: Dataset, network: str, units: int) -> None:
    highest = "".join(map(str, max(class_labels(rows).values())))
    if int(highest, 2) >= units:
        message = (
            f"'{rows.name}' has the label {highest}, but the argmax of '{network}' has no unit"
        )
        raise error(f"{message} {int(highest, 2)}", help="units are numbered in binary, from 0")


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
