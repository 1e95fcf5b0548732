"""The depth of a program of gates, without unrolling it."""

import math
from dataclasses import dataclass, field

from qbnn_ir.ir.nodes import Amplify, Call, Definition, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage

Frontier = list[int]  # for each qubit, the layer of its latest gate

# A call is wide if it has more qubits than this, and leaves few enough of them idle.
_FEW, _QUBITS_FOR_EACH_USED = 64, 8


def depth(program: Program, least_arity: int = 1, effort: float = math.inf) -> tuple[int, bool]:
    """The layers of gates on at least `least_arity` qubits, and whether that is exact.

    Once `effort` steps are spent, the calls and repeats that remain start when all their qubits
    are free, which gives an upper bound.
    """
    schedule = _Schedule(least_arity, effort)
    frontier = [0] * program.width
    schedule.advance(program.body, frontier, backwards=False)
    return max(frontier, default=0), schedule.exact


@dataclass
class _Schedule:
    least_arity: int
    effort: float
    exact: bool = True
    usage: Usage = field(default_factory=Usage)
    calls: dict[tuple[Definition, bool, tuple[int, ...]], Frontier] = field(default_factory=dict)
    spans: dict[Definition, int] = field(default_factory=dict)
    runs: dict[int, list[tuple[int, int]]] = field(default_factory=dict)

    def advance(self, node: Node, frontier: Frontier, backwards: bool) -> None:
        match node:
            case Seq(nodes):
                self._sequence(nodes[::-1] if backwards else nodes, frontier, backwards)
            case Gate() | Call():
                self._sequence((node,), frontier, backwards)
            case Within():
                self.advance(node.compute, frontier, False)
                self.advance(node.action, frontier, backwards)
                self.advance(node.compute, frontier, True)
            case Section():
                self.advance(node.body, frontier, backwards)
            case Amplify():
                self.advance(node.steps, frontier, backwards)
            case Repeat():
                self._repeat(node, frontier, backwards)

    def _sequence(self, nodes: tuple[Node, ...], frontier: Frontier, backwards: bool) -> None:
        self.effort -= len(nodes)
        lone_step = self.least_arity == 1
        for node in nodes:
            if type(node) is Call:
                self._call(node, frontier, backwards != node.inverted)
            elif type(node) is not Gate:
                self.advance(node, frontier, backwards)
            elif len(qubits := node.qubits) == 1:
                frontier[qubits[0]] += lone_step
            elif len(qubits) == 2:
                a, b = qubits
                first, second = frontier[a], frontier[b]
                frontier[a] = frontier[b] = (first if first > second else second) + 1
            else:
                level = max([frontier[qubit] for qubit in qubits]) + 1
                for qubit in qubits:
                    frontier[qubit] = level

    def _call(self, call: Call, frontier: Frontier, backwards: bool) -> None:
        """A body's effect depends only on how far apart its qubits start."""
        definition, qubits = call.definition, call.qubits
        used = self.usage.of_definition(definition)
        if self.effort < 0 and _FEW < len(qubits) < _QUBITS_FOR_EACH_USED * len(used):
            self._wide_call(call, frontier)
            return
        levels = [frontier[qubits[qubit]] for qubit in used]
        start = max(levels, default=0)
        self.effort -= 5 + len(used) / 2
        if self.effort < 0:
            self.exact = False
            ends = [self._span(definition)] * len(used)
        else:
            key = definition, backwards, tuple([level - start for level in levels])
            if key not in self.calls:
                inside = [0] * definition.width
                for qubit, level in zip(used, key[2], strict=True):
                    inside[qubit] = level
                self.advance(definition.body, inside, backwards)
                self.calls[key] = [inside[qubit] for qubit in used]
            ends = self.calls[key]
        for qubit, end in zip(used, ends, strict=True):
            frontier[qubits[qubit]] = start + end

    def _wide_call(self, call: Call, frontier: Frontier) -> None:
        """Takes all its qubits for its whole span, a run of consecutive ones at a time."""
        if id(call.qubits) not in self.runs:  # many calls share one tuple
            self.runs[id(call.qubits)] = _consecutive(call.qubits)
        runs, self.exact = self.runs[id(call.qubits)], False
        end = max([_highest(frontier[a:b]) for a, b in runs]) + self._span(call.definition)
        for a, b in runs:
            frontier[a:b] = [end] * (b - a)

    def _span(self, definition: Definition) -> int:
        if definition not in self.spans:
            inside = [0] * definition.width
            self.advance(definition.body, inside, False)
            self.spans[definition] = max(inside, default=0)
        return self.spans[definition]

    def _repeat(self, repeat: Repeat, frontier: Frontier, backwards: bool) -> None:
        """Runs the body until the frontier's shape recurs, then skips whole periods."""
        used = self.usage.of(repeat.body) if repeat.count > 1 else ()
        seen: dict[tuple[int, ...], tuple[int, int]] = {}
        left = repeat.count
        while left:
            self.advance(repeat.body, frontier, backwards)
            left -= 1
            top = max((frontier[qubit] for qubit in used), default=0)
            if self.effort < 0 and left:  # level the frontier, so that its shape recurs at once
                self.exact = False
                for qubit in used:
                    frontier[qubit] = top
            shape = tuple([frontier[qubit] - top for qubit in used])
            if shape in seen:
                left_before, top_before = seen[shape]
                periods, left = divmod(left, left_before - left)
                for qubit in used:
                    frontier[qubit] += periods * (top - top_before)
                seen.clear()
            else:
                seen[shape] = left, top


def _consecutive(qubits: tuple[int, ...]) -> list[tuple[int, int]]:
    members = set(qubits)
    starts = sorted(qubit for qubit in members if qubit - 1 not in members)
    stops = sorted(qubit + 1 for qubit in members if qubit + 1 not in members)
    return list(zip(starts, stops, strict=True))


def _highest(levels: Frontier) -> int:
    """A run is usually level, and counting equal objects is ten times quicker than `max`."""
    return levels[0] if levels.count(levels[0]) == len(levels) else max(levels)
