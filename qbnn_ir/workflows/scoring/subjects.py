"""What `evaluate` and `predict` act on: a network or a circuit, and rows prepared for it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.frontend.data.columns import Column, columns_of
from qbnn_ir.frontend.data.files import read_data_file
from qbnn_ir.frontend.data.labels import numbered
from qbnn_ir.frontend.data.matching import matched, prepare_like
from qbnn_ir.frontend.data.preparing import prepare
from qbnn_ir.frontend.data.recipes import Recipe
from qbnn_ir.frontend.data.tables import Table, choose
from qbnn_ir.frontend.data.wiring import class_labels, for_circuit, wired_inputs
from qbnn_ir.model import reference
from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.dataset import Bits, Dataset, Label, Samples
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.model.schema import Schema
from qbnn_ir.model.task import Task
from qbnn_ir.support.checks import described, placed
from qbnn_ir.support.diagnostics import QbnnError, Span, error
from qbnn_ir.workflows.scoring.weights import WeightsLike, read_weights

Scorable: TypeAlias = Model | Task | Network | Fit | Circuit
# The name of a dataset, a data file, rows, or an array or data frame of inputs.
RowsLike: TypeAlias = str | os.PathLike[str] | Dataset | Samples | ArrayLike
Reader = TypeVar("Reader", bound=Network | Circuit)


@dataclass(frozen=True)
class Subject(Generic[Reader]):
    reader: Reader
    training: Dataset | Samples | None  # the rows that it is trained on, if that is known
    model: Model | None = None
    saved: Schema | None = None  # came with the weights, and so overrules the training rows'
    is_default: bool = True  # whether `training` is scored when no rows are named

    @property
    def schema(self) -> Schema | None:
        return self.saved or (self.training.schema if self.training else None)

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.model.sources if self.model else ()

    @property
    def classes(self) -> Mapping[str, Label]:
        """A network's outputs for each class that it was trained on, as far as they are known."""
        if self.saved and self.saved.classes:
            is_argmax = isinstance(self.reader, Network) and self.reader.argmax
            return numbered(list(self.saved.classes)) if is_argmax else self.saved.classes
        return class_labels(self.training) if isinstance(self.training, Dataset) else {}

    def with_saved(self, schema: Schema | None) -> Self:
        return self if schema == self.schema else replace(self, saved=schema)

    def rows(self, on: RowsLike | None, needs_labels: bool = True) -> Any:
        """`on` prepared as the training rows were, with its inputs in the reader's order."""
        source = self._source(on)
        path = self.data_file(on)
        with placed(lambda _: Span(str(path)) if path else getattr(source, "span", None)):
            if isinstance(source, Table):
                rows = self._from_table(source, path.name if path else "rows", needs_labels)
            else:
                rows = self._from_rows(source)
            if isinstance(self.reader, Circuit):
                return for_circuit(rows, self.reader)
            return wired_inputs(rows, self.reader.name, self.reader.input_names)

    def data_file(self, on: RowsLike | None) -> Path | None:
        """The file that `on` names, if it is not a dataset's name."""
        if isinstance(on, str) and not (self.model and on in self.model.datasets):
            return None if on.isidentifier() else Path(on)
        return Path(on) if isinstance(on, os.PathLike) else None

    @property
    def _kind(self) -> Any:
        return Dataset if isinstance(self.reader, Network) else Samples

    def _source(self, on: RowsLike | None) -> Dataset | Samples | Table:
        schema: Schema | None = self.schema
        if path := self.data_file(on):
            names = (*schema.columns, *(f.column for f in schema.labels)) if schema else ()
            with placed(lambda _: Span(str(path))):
                return self._table(read_data_file(path, names))
        if on is None or isinstance(on, str):
            return self._declared(on)
        if isinstance(on, Dataset | Samples):
            return on
        columns = columns_of("inputs", on)
        return self._table(columns) if columns[0].has_header else Table.of(columns, ())

    def _table(self, columns: list[Column]) -> Table:
        """With no schema to go by, a table with just enough columns for the inputs has no label."""
        table = choose(columns)
        if not self.schema and len(table.inputs) + len(table.labels) == self.reader.input_count:
            return choose(columns, label="none")
        return table

    def _declared(self, name: str | None) -> Dataset | Samples:
        if self.training and (name == self.training.name or (name is None and self.is_default)):
            return self.training
        if not self.model:
            maker = "dataset" if self._kind is Dataset else "samples"
            raise error(f"pass the rows to score on, as `on=qbnn.{maker}(inputs, labels)`")
        datasets = self.model.datasets
        suited = {key: rows for key, rows in datasets.items() if isinstance(rows, self._kind)}
        if name is None and not suited:
            help = "name a data file with --on"
            raise error("this file has no dataset", Span(self.model.file), help)
        if name is None and len(suited) > 1:
            help = f"pick one with --on: {', '.join(suited)}"
            raise error("this file has more than one dataset", Span(self.model.file), help)
        return self.model.pick("dataset", datasets if name else suited, name)

    def _from_table(self, table: Table, name: str, needs_labels: bool) -> Any:
        """To predict, every row counts whatever its label, and labels are shown if they can be."""
        if needs_labels:
            return self._prepared(table, self.schema, name)
        with suppress(QbnnError):
            if len(rows := self._prepared(table, self.schema, name)) == len(table):
                return rows
        if self.schema:
            return self._prepared(table, replace(self.schema, labels=()), name)
        return self._prepared(replace(table, labels=()), None, name)

    def _prepared(self, table: Table, schema: Schema | None, name: str) -> Any:
        if schema:
            return prepare_like(table, schema, self._kind, name, strictly=True)
        is_argmax = isinstance(self.reader, Network) and bool(self.reader.argmax)
        table = replace(table, recipe=Recipe(numbers_are_classes=is_argmax))
        return self._from_rows(prepare(table, self._kind, name))

    def _from_rows(self, rows: Dataset | Samples) -> Any:
        table, is_other_kind = rows.table, not isinstance(rows, self._kind)
        if isinstance(table, Table) and (self.saved or is_other_kind):
            if not self.schema:
                return prepare(table, self._kind, rows.name, rows.span)
            strictly = bool(self.saved)
            return prepare_like(table, self.schema, self._kind, rows.name, rows.span, strictly)
        if isinstance(rows, Dataset) and is_other_kind:
            rows = Samples(
                rows.name, rows.inputs.astype(float), rows.labels.astype(float), rows.span
            )
        elif is_other_kind:
            raise error(f"'{rows.name}' holds real numbers, but a network reads bits")
        return matched(cast(Any, rows), cast(Any, self.training)) if self.training else rows


def trained_network(
    model: Scorable, weights: WeightsLike, name: str | None
) -> tuple[Subject[Network], Bits]:
    subject = _network_subject(model, name)
    string, saved = read_weights(subject.reader, weights)
    return subject.with_saved(saved), string


def trained_circuit(model: Scorable, params: Any, name: str | None) -> tuple[Subject[Circuit], Any]:
    from qbnn_ir.workflows.circuits.parameters import loaded
    from qbnn_ir.workflows.circuits.trained import surroundings_of

    subject, values = _circuit_subject(model, name), loaded(params)
    return subject.with_saved(surroundings_of(values).schema), values


def outputs(network: Network, string: Bits, rows: Dataset) -> Bits:
    said: Bits = reference.predict(network, string[None, :], np.asfortranarray(rows.inputs))[0]
    return said


def require_one(weights: object, params: object) -> None:
    if (weights is None) == (params is None):
        raise error("give either --weights, for a network, or --params, for a circuit")


def _network_subject(model: Scorable, name: str | None) -> Subject[Network]:
    if isinstance(model, Task):
        return Subject(model.network, model.dataset)
    if isinstance(model, Network):
        return Subject(model, None)
    if not isinstance(model, Model):
        help = "a circuit takes `params`; read a model file with `qbnn.load`"
        raise error(f"expected a model, a task or a network, not {described(model)}", help=help)
    jobs = {key: (task.network, task.dataset) for key, task in model.tasks.items()}
    return _declared_subject(model, "network", model.networks, jobs, name)


def _circuit_subject(model: Scorable, name: str | None) -> Subject[Circuit]:
    if isinstance(model, Fit | Circuit):
        return Subject(*_fit_parts(model)) if isinstance(model, Fit) else Subject(model, None)
    if not isinstance(model, Model):
        help = "a network takes `weights`; read a model file with `qbnn.load`"
        raise error(f"expected a model, a fit job or a circuit, not {described(model)}", help=help)
    jobs = {key: _fit_parts(fit) for key, fit in model.fits.items()}
    return _declared_subject(model, "circuit", model.circuits, jobs, name)


def _fit_parts(fit: Fit) -> tuple[Circuit, Samples | None]:
    return fit.circuit, fit.target if isinstance(fit.target, Samples) else None


def _declared_subject(
    model: Model, kind: str, readers: Any, jobs: dict[str, Any], name: str | None
) -> Subject[Any]:
    """`name` is that of a job, a network or a circuit."""
    if name is not None and name in jobs:
        return Subject(jobs[name][0], jobs[name][1], model)
    trained = {reader.name: reader for reader, _ in jobs.values()}
    reader = model.pick(kind, trained if trained and not name else readers, name)
    trainings = {rows.name: rows for r, rows in jobs.values() if r is reader and rows is not None}
    first, *others = [*trainings.values()] or [None]
    if not others:
        return Subject(reader, first, model)
    if all(_reading(rows) == _reading(first) for rows in others):
        return Subject(reader, first, model, is_default=False)
    if any(
        rows.schema and (rows.schema.has_header or rows.schema.fixed_thresholds is None)
        for rows in trainings.values()
    ):
        names = ", ".join(key for key, job in jobs.items() if job[0] is reader)
        message = f"'{reader.name}' has several jobs, and each prepares the data in its own way"
        raise error(message, Span(model.file), f"pick one with --name: {names}")
    return Subject(reader, None, model)


def _reading(rows: Any) -> tuple[object, ...]:
    """What the inputs and the outputs mean. Fixed thresholds may differ, as between scales."""
    if not rows.schema:
        return None, rows.classes
    is_fitted, features = rows.schema.fixed_thresholds is None, rows.schema.inputs
    return features if is_fitted else [feature.column for feature in features], rows.classes
