"""Connecting rows to the network or the circuit that reads them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from qbnn_ir.frontend.data.columns import column_key
from qbnn_ir.frontend.data.labels import numbered
from qbnn_ir.frontend.data.matching import pair_up
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.dataset import Dataset, Label, Rows, Samples, class_indices, distinct_rows
from qbnn_ir.model.network import Network
from qbnn_ir.model.schema import Feature, feature_names
from qbnn_ir.support.checks import together
from qbnn_ir.support.diagnostics import counted, error


def for_network(rows: Dataset, network: Network) -> Dataset:
    """The rows with their inputs and labels in the network's order, once they are known to fit."""
    halves: list[Dataset] = together(
        lambda: wired_inputs(rows, network.name, network.input_names),
        lambda: _wired_labels(rows, network),
    )
    wired, labelled = halves
    if wired is rows or not (wired.schema and labelled.schema):
        return labelled
    schema = replace(labelled.schema, inputs=wired.schema.inputs)
    return replace(labelled, inputs=wired.inputs, schema=schema)


def for_circuit(rows: Samples, circuit: Circuit) -> Samples:
    """The rows with their inputs in the circuit's order, once they are known to fit."""
    names = [str(symbol) for variable in circuit.inputs for symbol in variable.symbols]
    return wired_inputs(rows, circuit.name, names)


def wired_inputs(rows: Rows, taker: str, names: Sequence[str]) -> Rows:
    """An input with a column's name reads that column. The others read the rest, in order."""
    schema = rows.schema
    order = _order(names, schema.inputs) if schema and schema.has_header else None
    if order is None or schema is None:
        check_inputs(rows, taker, len(names))
        return rows
    schema = replace(schema, inputs=tuple(schema.inputs[index] for index in order))
    return replace(rows, inputs=rows.inputs[:, order], schema=schema)


def check_inputs(rows: Dataset | Samples, taker: str, count: int) -> None:
    if rows.inputs.shape[1] != count:
        have = counted(rows.inputs.shape[1], "input")
        is_wider = rows.schema and rows.inputs.shape[1] > count
        help = f"choose some with columns=[...], or the most informative with best={count}"
        message = f"the rows of '{rows.name}' have {have}, but '{taker}' takes {count:,}"
        raise error(message, help=help if is_wider else None)


def class_labels(rows: Dataset) -> Mapping[str, Label]:
    """Classes with no name go by their bits."""
    if rows.classes:
        return rows.classes
    firsts = distinct_rows(rows.labels)
    labels = [[0], [1]] if rows.labels.shape[1] == 1 else sorted(rows.labels[firsts].tolist())
    return {"".join(map(str, label)): tuple(label) for label in labels}


def _order(names: Sequence[str], features: tuple[Feature, ...]) -> list[int] | None:
    """Which feature each name takes. None if they pair up in order, or do not pair up at all."""
    offered = [_words(name) for name in feature_names(features)]
    present, arrays = set(offered), defaultdict(list)
    for name in names:
        arrays[name.partition("[")[0]].append(_words(name))
    # An array matches whole or not at all: where columns count from 1, x[1] is not the column x1.
    whole = {array for array, elements in arrays.items() if present.issuperset(elements)}
    wanted = [_words(name) if name.partition("[")[0] in whole else "" for name in names]
    if len(names) != len(features) and not all(wanted):
        return None
    order = pair_up(wanted, offered)
    return None if order == list(range(len(features))) or max(order) >= len(features) else order


def _words(name: str) -> str:
    """The same for `px[2, 3]`, `px_2_3` and `Px 2 3`."""
    return " ".join(re.findall(r"[^\W\d]+|\d+|[<>=.-]", column_key(name)))


def _wired_labels(rows: Dataset, network: Network) -> Dataset:
    if not rows.labels.shape[1]:
        raise error(f"the rows of '{rows.name}' have no labels", help='name them with label="..."')
    if network.argmax:
        rows = _numbered_classes(rows, network, len(network.argmax.layer.units))
    if rows.labels.shape[1] != len(network.outputs):
        have = counted(rows.labels.shape[1], "bit")
        has = counted(len(network.outputs), "output")
        help = (
            f"end the network with argmax(..., units={len(rows.classes)}), "
            "or give each class a bit for each output, like classes=[a=100, b=010, c=001]"
        )
        message = f"the labels of '{rows.name}' have {have}, but '{network.name}' has {has}"
        raise error(message, help=help if rows.classes else None)
    schema = rows.schema
    if network.argmax or not (schema and schema.has_header and len(schema.labels) > 1):
        return rows
    outputs = [network.neurons[signal - network.input_count].name for signal in network.outputs]
    if (order := _order(outputs, schema.labels)) is None:
        return rows
    schema = replace(schema, labels=tuple(schema.labels[index] for index in order))
    return replace(rows, labels=rows.labels[:, order], schema=schema)


def _numbered_classes(rows: Dataset, network: Network, units: int) -> Dataset:
    """An argmax answers with a unit's number in binary, however the rows write their classes."""
    classes = rows.classes
    if not classes and rows.labels.shape[1] == units and (rows.labels.sum(axis=1) == 1).all():
        codes = list(map(tuple, np.eye(units, dtype=int).tolist()))
        columns = rows.schema.labels if rows.schema and rows.schema.has_header else ()
        names = feature_names(columns) if len(columns) == units else [_text(c) for c in codes]
        classes = dict(zip(names, codes, strict=True))
    elif not classes:
        if rows.labels.shape[1] == len(network.outputs):
            return rows
        classes = class_labels(rows)
    if len(classes) != units:
        has = f"{len(classes):,} class{'es' * (len(classes) != 1)}"
        message = f"'{rows.name}' has {has}, but the argmax of '{network.name}' has {units:,} units"
        help = f"write units={len(classes)}, or name the classes with classes=[...] or keep=[...]"
        raise error(message, help=help)
    if (numbering := numbered(list(classes))) == rows.classes:
        return rows
    labels = np.array(list(numbering.values()), np.uint8)
    positions = class_indices(rows.labels, classes.values())
    return replace(rows, labels=labels[positions], classes=numbering)


def _text(label: Label) -> str:
    return "".join(map(str, label))
