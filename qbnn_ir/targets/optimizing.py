"""Giving a program to an SDK's optimiser, and keeping the best that it makes.

An optimiser is a generator of attempts on one flat circuit, the quickest first. A program is cut
into pieces for it, and after every attempt the whole is put together from each piece's best. So a
caller that runs out of time still has a result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.ranking import rank
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Part, Seq
from qbnn_ir.ir.parts import map_parts
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.validate import validate
from qbnn_ir.ir.walk import descendants, map_children, unroll
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.targets.symbols import bound

MOST_FLAT_CX = 100_000  # a larger circuit with shared blocks is only optimised block by block


class Goal(NamedTuple):
    seed: int = 0
    basis: str = "cx"
    objective: str = "cx"
    values: Sequence[float] = ()  # for the program's parameters, to be bound after optimising


class Attempt(NamedTuple):
    setting: str  # exactly what ran, in the SDK's own words
    program: Program


Optimizer: TypeAlias = Callable[[Program, Goal], Iterator[Attempt]]


def strongest(optimizer: Optimizer, program: Program, seed: int) -> Program:
    """The best of all attempts on the whole program, as one flat Seq."""
    EMITTED_GATES.check(count(program).gates)
    flat = replace(program, body=Seq(tuple(unroll(program.body))), layout=())
    *_, best = _Pieces(optimizer, flat, Goal(seed), by_blocks=False).improvements()
    return replace(best.program, body=Seq(tuple(unroll(best.program.body))))


def improvements(optimizer: Optimizer, program: Program, goal: Goal) -> Iterator[Attempt]:
    """Ever better versions of a program, in the goal's basis. A search keeps its parts."""
    has_blocks = any(type(node) is Call for node in descendants(program.body))
    is_small = written_cx(program) <= MOST_FLAT_CX
    best = None
    for by_blocks in [True] * has_blocks + [False] * (is_small or not has_blocks):
        pieces = _Pieces(optimizer, program, goal, by_blocks)
        try:
            for attempt in pieces.improvements():
                if (score := rank(attempt.program, goal.objective)) < (best or (*score, 0)):
                    best = score
                    yield attempt
        except QbnnError:
            if best is None and not (by_blocks and is_small):
                raise


def written_cx(program: Program) -> int:
    """With each part of a search counted once."""
    parts = {id(part): part for part, _ in program.runs()}
    return sum(count(replace(program, body=part)).cx for part in parts.values())


@dataclass
class _Piece:
    attempts: Iterator[Attempt]
    size: int
    best: Attempt | None = None
    refusal: QbnnError | None = None


@dataclass
class _Pieces:
    """Equal pieces are optimised once. With `by_blocks`, so is each shared definition."""

    optimizer: Optimizer
    program: Program
    goal: Goal
    by_blocks: bool
    pieces: dict[tuple[tuple[Gate, ...], int, int], _Piece] = field(default_factory=dict)

    def improvements(self) -> Iterator[Attempt]:
        assembled = self._assembled()  # which finds the pieces
        if not self.pieces:
            yield assembled
        waiting = sorted(self.pieces.values(), key=lambda piece: piece.size)
        while waiting:
            outcomes = [self._advance(piece) for piece in waiting]
            waiting = [p for p, better in zip(waiting, outcomes, strict=True) if better is not None]
            if any(outcomes) and all(piece.best for piece in self.pieces.values()):
                yield self._assembled()

    def _advance(self, piece: _Piece) -> bool | None:
        """Whether the piece's next attempt was its best yet, or None if there are no more."""
        if (attempt := next(piece.attempts, None)) is None:
            if piece.best is None:
                raise piece.refusal or error("it gave no circuit")
            return None
        try:
            attempt = attempt._replace(program=to_basis(attempt.program, self.goal.basis))
        except QbnnError:
            piece.refusal = error("it gave angles that Clifford and T gates cannot make exactly")
            return False
        objective = self.goal.objective
        if piece.best and rank(piece.best.program, objective) <= rank(attempt.program, objective):
            return False
        piece.best = attempt
        return True

    def _assembled(self) -> Attempt:
        definitions: dict[Definition, Definition] = {}

        def in_blocks(node: Node, width: int) -> Node:
            if type(node) is Call:
                if (called := node.definition) not in definitions:
                    definitions[called] = replace(called, body=in_blocks(called.body, called.width))
                return replace(node, definition=definitions[called])
            if any(type(inner) is Call for inner in descendants(node)):
                return map_children(node, lambda child: in_blocks(child, width))
            return self._flat(node, width, width)

        def part(whole: Program) -> Program:
            if self.by_blocks and any(type(node) is Call for node in descendants(whole.body)):
                return replace(whole, body=in_blocks(whole.body, whole.width))
            return replace(whole, body=self._flat(whole.body, whole.width, data))

        data = self.program.kept_qubits or self.program.width
        program = to_basis(bound(map_parts(self.program, part), self.goal.values), self.goal.basis)
        largest_first = sorted(self.pieces.values(), key=lambda piece: -piece.size)
        settings = dict.fromkeys(piece.best.setting for piece in largest_first if piece.best)
        setting = "; on smaller pieces, ".join(settings) or "nothing to optimise"
        return Attempt(setting + "; block by block" * self.by_blocks, program)

    def _flat(self, node: Node, width: int, data: int) -> Node:
        """The best yet for each run between measurements. Qubits from `data` on start at 0.

        Optimisers delete phases before a measurement, and rewrite conditional gates in forms that
        the IR lacks, so they are shown neither.
        """
        nodes: list[Node] = []
        for is_unitary, group in groupby(unroll(node), lambda gate: bool(GATES[gate.name].base)):
            gates = tuple(group)
            is_idle = bool(self.program.parts(Part)) and all(len(g.qubits) == 1 for g in gates)
            if not is_unitary or is_idle:
                nodes += gates
                continue
            key = gates, width, width if nodes else data
            if (piece := self.pieces.get(key)) is None:
                piece = self.pieces[key] = _Piece(self._attempts(*key), len(gates))
            nodes.append(piece.best.program.body if piece.best else Seq())
        return Seq(tuple(nodes))

    def _attempts(self, gates: tuple[Gate, ...], width: int, data: int) -> Iterator[Attempt]:
        name, parameters = self.program.name, self.program.parameters
        piece = Program(name, width, Seq(gates), data, parameters=parameters)
        for setting, result in self.optimizer(piece, self.goal):
            if result.width > width:
                raise error(f"it uses {result.width:,} qubits, and {width:,} are allowed")
            validate(result := Program(name, width, result.body), lowered=True)
            yield Attempt(setting, result)
