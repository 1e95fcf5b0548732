"""`cancel-gates`: cancel and merge through commuting gates. Keeps the unitary, up to phase."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeAlias, cast

from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.parts import map_parts
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.walk import inverse, on_qubits
from qbnn_ir.passes.cancel_gates.frames import letters
from qbnn_ir.passes.cancel_gates.fusion import fuse
from qbnn_ir.passes.cancel_gates.steps import Path, Tagged
from qbnn_ir.passes.cancel_gates.stream import simplify
from qbnn_ir.support.limits import EMITTED_GATES

Item: TypeAlias = tuple[Node, Path]  # a gate, or a node that gates do not cross

_MOST_INLINED = 200_000  # gates; in a larger program calls stay, and each body is treated once


def cancel_gates(program: Program, *, fusing: bool = False, shallow: bool = False) -> Program:
    """With `fusing`, each run of one-qubit gates then becomes one gate.

    Both it and `shallow` reorder commuting gates for depth. `shallow` also writes out both halves
    of a Within, which saves the few layers where they meet.
    """
    size = sum(count(replace(program, body=part)).gates for part, _ in program.runs())
    canceller = _Canceller(fusing, shallow, inlining=size <= _MOST_INLINED)
    # Past the limit it can only be counted, and nearly all of it is in calls.
    treat = canceller.only_calls if size > EMITTED_GATES.most else canceller.region
    return map_parts(program, lambda part: replace(part, body=treat(part.body)))


@dataclass
class _Canceller:
    fusing: bool
    shallow: bool
    inlining: bool
    definitions: dict[Definition, Definition] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)

    def region(self, node: Node) -> Node:
        match node:
            case Section() | Repeat():
                return replace(node, body=self.region(node.body))
            case Seq(nodes) if len(nodes) == 1:
                return Seq(tuple(map(self.region, nodes)))
            case Within(compute, action) if not (self.shallow and self.inlining):
                # The compute half is treated once, and its global phase cancels. An action that
                # cannot lose a link stays as it is, which keeps an oracle's sign exact.
                plain = self._flatten(action, ())
                kept = self._peel(self._simplify(self._flatten(compute, ())), plain)
                is_sign = (
                    sum(type(part) is not Gate or len(part.qubits) > 1 for part, _ in plain) < 2
                )
                return Within(_nest(self._fuse(kept)), action if is_sign else self.region(action))
            case Call() if not self.inlining:
                return self.only_calls(node)
        return _nest(self._fuse(self._simplify(self._flatten(node, ()))))

    def only_calls(self, node: Node) -> Node:
        match node:
            case Call(called):
                if called not in self.definitions:
                    self.definitions[called] = replace(called, body=self.region(called.body))
                return Call(self.definitions[called], node.qubits, node.inverted)
            case Seq(nodes):
                return Seq(tuple([n if type(n) is Gate else self.only_calls(n) for n in nodes]))
            case Within(compute, action):
                return Within(self.only_calls(compute), self.only_calls(action))
            case Section() | Repeat():
                return replace(node, body=self.only_calls(node.body))
        return node

    def _flatten(self, node: Node, path: Path) -> list[Item]:
        items: list[Item] = []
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
                case Repeat(times, body) if self.inlining:
                    items += self._flatten(body, path) * times
                case _:
                    items.append((child, path))
        return items

    def _simplify(self, items: Sequence[Item]) -> list[Item]:
        out: list[Item] = []
        for are_gates, run in _runs(items):
            if are_gates:
                out += simplify(run, scheduling=self.fusing or self.shallow)
            else:
                out += [(self.region(node), path) for node, path in run]
        return out

    def _fuse(self, items: list[Item]) -> list[Item]:
        if not self.fusing:
            return items
        return [
            item for are_gates, run in _runs(items) for item in (fuse(run) if are_gates else run)
        ]

    def _peel(self, compute: Sequence[Item], action: Sequence[Item]) -> list[Item]:
        """Drop what commutes with the rest of `compute` and the action: it meets its inverse."""
        blocked: dict[int, int | None] = {}  # the Pauli that all later gates commute with
        kept = []
        for position, item in reversed(list(enumerate((*compute, *action)))):
            if type(node := item[0]) is Gate:
                own = list(zip(node.qubits, letters(node.name, len(node.qubits)), strict=True))
            else:
                own = [(qubit, None) for qubit in self.usage.of(node)]
            if position < len(compute):
                if all(q not in blocked or blocked[q] == letter is not None for q, letter in own):
                    continue
                kept.append(item)
            for qubit, letter in own:
                blocked[qubit] = letter if blocked.get(qubit, letter) == letter else None
        return kept[::-1]


def _runs(items: Sequence[Item]) -> Iterator[tuple[bool, list[Tagged]]]:
    for are_gates, run in groupby(items, lambda item: type(item[0]) is Gate):
        yield are_gates, cast(list[Tagged], list(run))


def _inverted(items: Sequence[Item]) -> list[Item]:
    return [(inverse(node), path) for node, path in reversed(items)]


def _nest(items: Sequence[Item], level: int = 0) -> Seq:
    """Put the sections back."""
    nodes: list[Node] = []
    for place, group in groupby(items, lambda item: item[1][level : level + 1]):
        if place:
            nodes.append(Section(place[0][0], _nest(list(group), level + 1), place[0][1]))
        else:
            nodes += [node for node, _ in group]
    return Seq(tuple(nodes))
