"""A circuit diagram, folded like lines of text."""

from dataclasses import dataclass, field
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import Rectangle

from qbnn_ir.angles import Number, show, symbols
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.graphs import leaf_count
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.report.outline import Box, Element, Fence, gate_wires, outline
from qbnn_ir.report.plots import GREEN, GREY, INK, ORANGE, SKY, Picture, new_canvas, plain, styled
from qbnn_ir.support.diagnostics import counted

_ROW, _FOLD, _NAMES, _CHARACTER = 0.3, 12.0, 0.85, 0.062  # inches
_LONGEST_LABEL = 36
_DOT, _PLUS, _CROSS = "dot", "plus", "cross"
_SYMBOLS = {  # markers, each with its size and fill
    _DOT: [("o", 4, INK)],
    _PLUS: [("o", 9, "white"), ("+", 9, INK)],
    _CROSS: [("x", 6, INK)],
}
_TARGETS = {"x": [_PLUS], "z": [_DOT], "swap": [_CROSS, _CROSS]}


@dataclass
class _Column:
    steps: list[tuple[Element, list[int]]] = field(default_factory=list)  # each with its rows

    @property
    def width(self) -> float:
        return max(_width(step) for step, _ in self.steps) + 0.07


@styled()
def draw_circuit(program: Program, most_steps: int) -> Picture:
    steps, is_whole = outline(program, most_steps)
    wires = _wires(program, steps)
    folds = _fold(_columns(steps, wires))
    size = counted(program.width, "qubit"), counted(leaf_count(program), "gate")
    title = f"{program.name}: {', '.join(size)}"
    title += "" if is_whole else " (only the start is shown)"
    width = _NAMES + max(sum(column.width for column in fold) for fold in folds) + 0.2
    pitch = _ROW * (len(wires) + 1)
    figure, axes = new_canvas(width, pitch * len(folds), title)
    for number, fold in enumerate(folds):
        heights = [number * pitch + _ROW * (row + 1) for row in range(len(wires))]
        axes.hlines(heights, _NAMES, width, GREY, lw=[0.6 if len(w) == 1 else 2 for w in wires])
        for wire, y in zip(wires, heights, strict=True):
            axes.text(_NAMES - 0.05, y, _name(wire, program), size=7, ha="right", va="center")
        left = _NAMES + 0.1
        for column in fold:
            for step, rows in column.steps:
                ys = [heights[row] for row in rows]
                _draw_step(axes, step, left + column.width / 2, ys, _colour(step, program))
            left += column.width
    return figure


def _wires(program: Program, steps: list[Element]) -> list[list[int]]:
    """Neighbours that no gate touches share a thick wire."""
    own = gate_wires(steps)
    runs = groupby(range(program.width), lambda q: (q in own and q + 1, q < program.weight_count))
    return [list(run) for _, run in runs]


def _name(wire: list[int], program: Program) -> str:
    letter = "w" if wire[0] < program.weight_count else "q"
    return f"{letter}[{wire[0]}]" if len(wire) == 1 else f"{letter}[{wire[0]}:{wire[-1] + 1}]"


def _columns(steps: list[Element], wires: list[list[int]]) -> list[_Column]:
    """Each step goes in the first column where all the rows that it spans are free."""
    row_of = {qubit: row for row, wire in enumerate(wires) for qubit in wire}
    free = [0] * len(wires)
    columns: list[_Column] = []
    for step in steps:
        rows = [0, len(wires) - 1] if isinstance(step, Fence) else [row_of[q] for q in step.qubits]
        top, bottom = min(rows), max(rows) + 1
        position = max(free[top:bottom])
        free[top:bottom] = [position + 1] * (bottom - top)
        if position == len(columns):
            columns.append(_Column())
        columns[position].steps.append((step, rows))
    return columns


def _fold(columns: list[_Column]) -> list[list[_Column]]:
    folds: list[list[_Column]] = [[]]
    for column in columns:
        if sum(other.width for other in folds[-1]) + column.width > _FOLD:
            folds.append([])
        folds[-1].append(column)
    return folds


def _marks(gate: Gate) -> list[str]:
    """What stands on each of the gate's qubits: a symbol, or the text of a box."""
    if GATES[gate.name].base is None:  # a measurement, or a gate that waits for one
        return ["M" if gate.name == "measure" else gate.name, _DOT, _DOT][: len(gate.qubits)]
    if gate.name == "rccx":
        return [_DOT, _DOT, "X\N{PRIME}"]
    base = gate.name.removeprefix("m").lstrip("c")
    angles = ", ".join(
        text if len(text := show(angle)) < 9 or not isinstance(angle, Number)
        else f"{float(angle):.3g}"
        for angle in gate.angles
    )  # fmt: skip
    label = base.upper().replace("DG", "†") + (f"({angles})" if angles else "")
    if base in _TARGETS and len(gate.qubits) > 1:
        targets = _TARGETS[base]
    else:
        targets = [label] * (GATES[base].arity or 1)
    return [_DOT] * (len(gate.qubits) - len(targets)) + targets


def _width(step: Element) -> float:
    texts = set(_marks(step)) - _SYMBOLS.keys() if isinstance(step, Gate) else {step.label}
    if not texts:
        return 0.12
    return max(0.22, 0.1 + _CHARACTER * min(max(map(len, texts)), _LONGEST_LABEL))


def _colour(step: Element, program: Program) -> str:
    """Gates that read an input are orange, and other trained gates green."""
    angles = step.angles if isinstance(step, Gate) else ()
    used = {symbol for angle in angles for symbol in symbols(angle)}
    colour = ORANGE if used.intersection(program.inputs) else GREEN if used else SKY
    red, green, blue = (0.65 + 0.35 * channel for channel in to_rgb(colour))
    return to_hex((red, green, blue))


def _draw_step(axes: Axes, step: Element, x: float, ys: list[float], colour: str) -> None:
    def box(text: str, top: float, bottom: float) -> None:
        width, height = _width(step), bottom - top + 0.22
        corner = x - width / 2, top - 0.11
        axes.add_patch(Rectangle(corner, width, height, fc=colour, ec=INK, lw=0.6, zorder=3))
        label = plain(text, _LONGEST_LABEL)
        axes.text(x, (top + bottom) / 2, label, size=7, ha="center", va="center", zorder=4)

    match step:
        case Box():
            box(step.label, min(ys), max(ys))
        case Fence(label):
            axes.plot([x, x], [min(ys) - 0.12, max(ys) + 0.12], "--", color=INK, lw=0.8)
            axes.text(x, min(ys) - 0.16, plain(label, _LONGEST_LABEL), size=7, ha="center")
        case Gate():
            if len(ys) > 1:
                axes.plot([x, x], [min(ys), max(ys)], color=INK, lw=0.8)
            for mark, y in zip(_marks(step), ys, strict=True):
                for marker, size, fill in _SYMBOLS.get(mark, ()):
                    axes.plot(x, y, marker, ms=size, mfc=fill, mec=INK, mew=0.8, zorder=3)
                if mark not in _SYMBOLS:
                    box(mark, y, y)
