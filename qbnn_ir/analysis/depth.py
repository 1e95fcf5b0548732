"""The depth of a program of gates, without unrolling it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.counts import gate_counts
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.nodes import (
    Amplify,
    Call,
    Definition,
    Gate,
    Node,
    Part,
    Repeat,
    Section,
    Seq,
    Within,
)
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.walk import definitions, unroll

Frontier = list[int]  # for each qubit, the layer of its latest gate

# A call is wide if it has more qubits than this, and leaves few enough of them idle.
_FEW, _QUBITS_FOR_EACH_USED = 64, 8
_T_GATES = 0  # in place of a least arity: only T gates take time
_PATH_SUMS = 1_000_000_000  # additions to spend on following the stages of a search exactly


def depth(program: Program, least_arity: int = 1, effort: float = math.inf) -> tuple[int, bool]:
    """The layers of gates on at least `least_arity` qubits, and whether that is exact.

    Once `effort` steps are spent, the calls and repeats that remain start when all their qubits
    are free, which gives an upper bound.
    """
    schedule = _Schedule(least_arity, effort)
    return schedule.length(program.body, program.width), schedule.exact


def t_depth(program: Program, effort: float = math.inf) -> tuple[int, bool]:
    """The most T gates on any path, once the gates are broken down."""
    schedule = _Schedule(_T_GATES, effort)
    return schedule.length(program.body, program.width), schedule.exact


@dataclass
class _Schedule:
    least_arity: int
    effort: float
    exact: bool = True
    usage: Usage = field(default_factory=Usage)
    calls: dict[tuple[Definition, bool, tuple[int, ...]], Frontier] = field(default_factory=dict)
    spans: dict[Definition, int] = field(default_factory=dict)
    runs: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    paths: dict[Part, tuple[list[int], NDArray[np.float64]]] = field(default_factory=dict)

    def length(self, node: Node, width: int) -> int:
        frontier = [0] * width
        self.advance(node, frontier, False)
        return max(frontier, default=0)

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
            case Part() if node in self.paths:
                used, paths = self.paths[node]
                top = max(frontier)
                levels = np.array([frontier[qubit] - top for qubit in used], np.float64)
                ends = ((paths.T if backwards else paths) + levels).max(axis=1, initial=-np.inf)
                for qubit, end in zip(used, ends.tolist(), strict=True):
                    frontier[qubit] = top + int(end)
            case Section():
                self.advance(node.body, frontier, backwards)
            case Amplify(Amplify()):
                self._stages(node, frontier, backwards)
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
            elif self.least_arity == _T_GATES:
                for qubits, duration in self._durations(node, len(frontier)):
                    level = max([frontier[qubit] for qubit in qubits]) + duration
                    for qubit in qubits:
                        frontier[qubit] = level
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

    def _durations(self, gate: Gate, width: int) -> Iterator[tuple[tuple[int, ...], int]]:
        if self.least_arity != _T_GATES:
            yield gate.qubits, len(gate.qubits) >= self.least_arity
        elif (t_gates := gate_counts(gate, width).t_gates) and len(gate.qubits) > 1:
            for part in break_down(gate, width):
                yield from self._durations(part, width)
        elif t_gates or len(gate.qubits) > 1:
            yield gate.qubits, t_gates

    def _stages(self, search: Amplify, frontier: Frontier, backwards: bool) -> None:
        """Inner parts run thousands of times, so each is reduced to its longest paths.

        Where even that is too slow, each part starts when the one before has ended.
        """
        width = len(frontier)
        visits = math.prod(2 * min(stage.iterations, 4) + 1 for stage in search.stages)
        affordable = visits * (width**2 + 20_000) <= _PATH_SUMS and not definitions(search)
        if affordable or self.effort == math.inf:
            self.paths = {part: self._longest_paths(part, width) for part, _ in search.runs()}
            self.advance(search.steps, frontier, backwards)
            return
        layers = sum(self.length(part, width) * runs for part, runs in search.runs())
        frontier[:], self.exact = [max(frontier) + layers] * width, False

    def _longest_paths(self, part: Part, width: int) -> tuple[list[int], NDArray[np.float64]]:
        """The qubits that it uses, and the layers to the end of each from the start of each."""
        used = sorted(self.usage.of(part))
        starts = np.where(np.eye(len(used)), 0, -np.inf)
        paths, waiting = dict(zip(used, starts, strict=True)), dict.fromkeys(used, 0)
        for gate in unroll(part):
            for qubits, duration in self._durations(gate, width):
                if len(qubits) == 1:
                    waiting[qubits[0]] += duration
                    continue
                joined = reduce(np.maximum, (paths[q] + waiting[q] for q in qubits if q in paths))
                for qubit in qubits:
                    paths[qubit], waiting[qubit] = joined, duration
        ends = [paths[qubit] + waiting[qubit] for qubit in used]
        return used, np.reshape(ends, (len(used), len(used)))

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
            self.spans[definition] = self.length(definition.body, definition.width)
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
