"""Finding the straight runs of gates in a program, for passes that work on a list of gates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from typing import TypeAlias, cast

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.light_cone import axes
from qbnn_ir.angles import ZERO, Angle
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.parts import map_parts
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.walk import inverse, on_qubits
from qbnn_ir.support.limits import EMITTED_GATES

Path: TypeAlias = tuple[tuple[str, int], ...]  # the names and lines of the sections around a node
Tagged: TypeAlias = tuple[Gate, Path]
# Gives new gates and a phase: the old gates are the new ones times exp(i phase).
Rewrite: TypeAlias = Callable[[list[Tagged]], tuple[list[Tagged], Angle]]
_Item: TypeAlias = tuple[Node, Path]  # a gate, or a node that ends a run

_MOST_INLINED = 200_000  # gates; in a larger program calls stay, and each body is treated once


def rewrite_runs(
    program: Program, rewrite: Rewrite, finish: Rewrite | None = None, unfold: bool = False
) -> Program:
    """Give each run of gates to `rewrite` and then to `finish`, and add up the phases they drop.

    The compute half of a Within is treated once, unless `unfold` has both halves written out.
    """
    size = sum(count(replace(program, body=part)).gates for part, _ in program.runs())
    inlining = size <= _MOST_INLINED
    walk = _Walk(rewrite, finish, inlining, unfolding=unfold and inlining)
    # Past the limit a program can only be counted, and nearly all of it is in calls.
    treat = walk.only_calls if size > EMITTED_GATES.most else walk.region

    def rewritten(part: Program) -> Program:
        body, phase = walk.with_phase(treat, part.body)
        return replace(part, body=body, global_phase=phase)

    return map_parts(program, rewritten)


@cache
def commuting_letters(name: str, arity: int) -> tuple[str | None, ...]:
    """For each qubit of a gate, the Pauli there that it commutes with, if any."""
    return tuple(axes(Gate(name, tuple(range(arity)))).values())


@dataclass
class _Walk:
    """`times` is how often a node's phase counts: 0 in a computation that is later undone."""

    rewrite: Rewrite
    finish: Rewrite | None
    inlining: bool
    unfolding: bool
    phase: Angle = ZERO
    definitions: dict[Definition, tuple[Definition, Angle]] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)

    def with_phase(self, treat: Callable[[Node, int], Node], node: Node) -> tuple[Node, Angle]:
        outer, self.phase = self.phase, ZERO
        result = treat(node, 1), self.phase
        self.phase = outer
        return result

    def region(self, node: Node, times: int) -> Node:
        match node:
            case Section():
                return replace(node, body=self.region(node.body, times))
            case Repeat(rounds, body):
                return Repeat(rounds, self.region(body, times * rounds))
            case Seq((only,)):
                return Seq((self.region(only, times),))
            case Within(compute, action) if not self.unfolding:
                middle = self._flatten(action, ())
                kept = self._needed(self._rewritten(self._flatten(compute, ()), 0), middle)
                # With one entangling gate there is nothing to gain, and a sign stays easy to see.
                if sum(type(part) is not Gate or len(part.qubits) > 1 for part, _ in middle) > 1:
                    action = self.region(action, times)
                return Within(self._finished(kept, 0), action)
            case Call() if not self.inlining:
                return self.only_calls(node, times)
        return self._finished(self._rewritten(self._flatten(node, ()), times), times)

    def only_calls(self, node: Node, times: int) -> Node:
        match node:
            case Call(called, qubits, inverted):
                if called not in self.definitions:
                    body, phase = self.with_phase(self.region, called.body)
                    self.definitions[called] = replace(called, body=body), phase
                definition, phase = self.definitions[called]
                self._drop(phase, -times if inverted else times)
                return Call(definition, qubits, inverted)
            case Seq(nodes):
                return Seq(
                    tuple([n if type(n) is Gate else self.only_calls(n, times) for n in nodes])
                )
            case Within(compute, action):
                return Within(self.only_calls(compute, 0), self.only_calls(action, times))
            case Section():
                return replace(node, body=self.only_calls(node.body, times))
            case Repeat(rounds, body):
                return Repeat(rounds, self.only_calls(body, times * rounds))
        return node

    def _drop(self, phase: Angle, times: int) -> None:
        if times and phase != ZERO:
            self.phase += times * phase

    def _flatten(self, node: Node, path: Path) -> list[_Item]:
        items: list[_Item] = []
        for child in node.nodes if type(node) is Seq else (node,):
            match child:
                case Gate():
                    items.append((child, path))
                case Seq():
                    items += self._flatten(child, path)
                case Section(name, body, line):
                    items += self._flatten(body, (*path, (name, line)))
                case Within(compute, action):
                    there = self._flatten(compute, path)
                    items += there + self._flatten(action, path) + _inverted(there)
                case Call(called, qubits, inverted) if self.inlining:
                    gates = cast(list[Tagged], self._flatten(called.body, path))
                    moved = [(on_qubits(gate, qubits), at) for gate, at in gates]
                    items += _inverted(moved) if inverted else moved
                case Repeat(rounds, body) if self.inlining:
                    items += self._flatten(body, path) * rounds
                case _:
                    items.append((child, path))
        return items

    def _rewritten(self, items: Sequence[_Item], times: int) -> list[_Item]:
        inside = [i if type(i[0]) is Gate else (self.region(i[0], times), i[1]) for i in items]
        return self._on_runs(self.rewrite, inside, times)

    def _finished(self, items: Sequence[_Item], times: int) -> Seq:
        return _in_sections(self._on_runs(self.finish, items, times) if self.finish else items)

    def _on_runs(self, rewrite: Rewrite, items: Sequence[_Item], times: int) -> list[_Item]:
        out: list[_Item] = []
        for are_gates, run in groupby(items, lambda item: type(item[0]) is Gate):
            if are_gates:
                gates, phase = rewrite(cast(list[Tagged], list(run)))
                out += gates
                self._drop(phase, times)
            else:
                out += run
        return out

    def _needed(self, compute: Sequence[_Item], action: Sequence[_Item]) -> list[_Item]:
        """Drop what commutes with the rest of `compute` and the action: it meets its inverse."""
        later: dict[int, str | None] = {}  # the Pauli that all later gates commute with
        kept = []
        for position, item in reversed(list(enumerate((*compute, *action)))):
            if type(node := item[0]) is Gate:
                letters = commuting_letters(node.name, len(node.qubits))
                own = list(zip(node.qubits, letters, strict=True))
            else:
                own = [(qubit, None) for qubit in self.usage.of(node)]
            if position < len(compute):
                if all(q not in later or later[q] == letter is not None for q, letter in own):
                    continue
                kept.append(item)
            for qubit, letter in own:
                later[qubit] = letter if later.get(qubit, letter) == letter else None
        return kept[::-1]


def _inverted(items: Sequence[_Item]) -> list[_Item]:
    return [(inverse(node), path) for node, path in reversed(items)]


def _in_sections(items: Sequence[_Item], level: int = 0) -> Seq:
    nodes: list[Node] = []
    for place, group in groupby(items, lambda item: item[1][level : level + 1]):
        if place:
            nodes.append(Section(place[0][0], _in_sections(list(group), level + 1), place[0][1]))
        else:
            nodes += [node for node, _ in group]
    return Seq(tuple(nodes))
