"""What to say about the word under the cursor, in Markdown."""

import re
from collections.abc import Sequence
from itertools import groupby

from qbnn_ir.editor import vocabulary
from qbnn_ir.editor.cursor import Cursor
from qbnn_ir.editor.outline import Declared, Outline
from qbnn_ir.frontend.builders.circuit import GATE_NAMES
from qbnn_ir.frontend.expressions.syntax import Node, kind
from qbnn_ir.frontend.language.declarations import Declarations
from qbnn_ir.ir.gates import GATES
from qbnn_ir.model.network import Layer, Network, Unit
from qbnn_ir.support.diagnostics import QbnnError, counted
from qbnn_ir.support.tables import markdown_text

_MOST_UNITS = 16


def description(outline: Outline, line: int, column: int, facts: Sequence[str] = ()) -> str | None:
    """`facts` are the lines in which `check` last described the declarations."""
    path = outline.path_to(line, column)
    if declared := outline.declaration_of(path):
        return _of_name(outline, declared, path[-2], facts)
    text = outline.source.lines[line - 1]
    word = next((w for w in re.finditer(r"\w+", text) if w.start() < column <= w.end() + 1), None)
    if word is None or not (cursor := Cursor.after(outline.text_before(line, word.start() + 1))):
        return None
    if not cursor.words and text[word.end() :].lstrip().startswith("="):
        setting = vocabulary.settings(cursor.block, cursor.function).get(word[0])
        return f"`{word[0]}`: {setting.meaning}" if setting and setting.meaning else None
    if cursor.block == "circuit" and not cursor.words and word[0].lower() in GATE_NAMES:
        gate = GATES[name := GATE_NAMES[word[0].lower()]]
        angles = f", with {counted(gate.angle_count, 'angle')} in radians" * bool(gate.angle_count)
        return f"`{name}`: a gate on {counted(gate.arity or 0, 'qubit')}{angles}"
    return vocabulary.summary(cursor.block, word[0]) or None


def _of_name(outline: Outline, declared: Declared, use: Node, facts: Sequence[str]) -> str:
    name, noun, parent = declared
    # Indentation makes a block of code, which nothing in the user's text can end.
    parts = ["    " + outline.source.lines[name.line - 1].strip()[:200]]
    parts += (markdown_text(fact) for fact in facts if fact.startswith(f"{noun} {name}:"))
    if noun == "layer" and (network := _network(outline, parent)):
        layer = next(layer for layer in network.layers if layer.name == name)
        parts.append(_weights(layer, network, _picked_unit(layer, use)))
    return "\n\n".join(parts)


def _network(outline: Outline, node: Node) -> Network | None:
    """Built on its own, so that mistakes and large data elsewhere in the file are no obstacle."""
    constants = [found.parent for found in outline.named("constant")]
    try:
        model = Declarations(outline.source, [*constants, node]).model()
    except QbnnError:
        return None
    return model.networks[node.children[0]]


def _picked_unit(layer: Layer, use: Node) -> int | None:
    """The number in a use such as `hidden[2]`."""
    indices = use.children[1:] if kind(use) == "reference" and layer.kind == "dense" else []
    if len(indices) == 1 and kind(indices[0]) == "NUMBER" and indices[0].isdecimal():
        return int(indices[0]) if int(indices[0]) < len(layer.units) else None
    return None


def _weights(layer: Layer, network: Network, only: int | None) -> str:
    numbers = range(len(layer.units)) if only is None else [only]
    label = {"neuron": "{}", "dense": "{}[{}]", "conv2d": "{}, filter {}"}.get(
        layer.kind, "{}, unit {}"
    )
    lines = [
        f"- `{label.format(layer.name, number)}`: {_of_unit(layer.units[number], layer)}"
        for number in numbers[:_MOST_UNITS]
    ]
    lines += [f"- and {len(numbers) - _MOST_UNITS:,} more"] * (len(numbers) > _MOST_UNITS)
    total = f"The network has {counted(network.weight_count, 'weight')}. Weight i is qubit i."
    return "\n".join([*lines, "", total])


def _of_unit(unit: Unit, layer: Layer) -> str:
    weights = f"weights {_positions(unit.weights)}" if unit.weights else "no weights to train"
    number = "bias" if layer.kind == "argmax" else "threshold"
    if unit.bias:
        return f"{weights}, {number} bits {_positions(unit.bias)}"
    return f"{weights}, {number} {unit.constant:g}"


def _positions(positions: Sequence[int]) -> str:
    runs = ([p for _, p in run] for _, run in groupby(enumerate(positions), lambda e: e[1] - e[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
