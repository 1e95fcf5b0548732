"""The phase that each weight string has gathered, as a formal sum.

Halfway through an oracle this sum is far too complicated for a diagram. But uncomputing takes its
terms back one by one, so they are only listed, and the few that remain are added up at the end.
"""

import math
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from functools import reduce

from qbnn_ir.proof.budget import Unproved
from qbnn_ir.proof.frames import NEAR
from qbnn_ir.proof.reflections import Closed
from qbnn_ir.proof.values import Algebra, Bdd, Literal, Value

_STEPS = 2**24  # in a full turn, when leftover angles are added up
_MOST_SUMS = 2**10


@dataclass
class Phase:
    algebra: Algebra
    constant: float = 0.0
    angles: dict[Value, float] = field(default_factory=lambda: defaultdict(float))
    products: set[tuple[Value, Value]] = field(default_factory=set)  # pi where both are 1
    # Pi where a diagram is 1. Each is filed under the flip that caused it, to meet its undoing.
    signs: dict[tuple[Value, int | None], Bdd] = field(default_factory=dict)

    def add(self, literal: Literal, angle: float) -> None:
        value, negated = literal
        self.angles[value] += -angle if negated else angle
        self.constant += angle * negated

    def add_product(self, first: Value, second: Value) -> None:
        if first is not self.algebra.zero and second is not self.algebra.zero:
            self.products ^= {(first, second)}

    def add_run(self, run: Closed, before: Value, after: Value) -> None:
        """The terms are chosen so that the same run backwards gives the same ones, negated."""
        sign, angle = run.sign, -math.pi / 2
        if after.number < before.number:
            before, sign, angle = after, run.sign_after, math.pi / 2
        self.add_product(run.parity, before)
        self.angles[run.flip] += angle
        self._add_sign((run.flip, run.zone), sign)

    def absorb(self, other: "Phase") -> None:
        self.constant += other.constant
        self.products ^= other.products
        for value, angle in other.angles.items():
            self.angles[value] += angle
        for cause, sign in other.signs.items():
            self._add_sign(cause, sign)

    def nonzero(self, outcomes: Set[int]) -> tuple[Bdd, float]:
        """Where the terms do not add up to 0, and the error of rounding their angles.

        A term of nothing but `outcomes` of measurements is the same for every weight string.
        """
        algebra, error = self.algebra, 0.0

        def matters(value: Value) -> bool:
            return bool(value.curves or value.variables - outcomes)

        signs: list[tuple[int, Value]] = []
        fractions: list[tuple[Value, float]] = []
        for value, angle in self.angles.items():
            if not matters(value):
                continue
            if abs(rest := math.remainder(angle, math.pi)) >= NEAR:
                fractions.append((value, angle))
                continue
            error += abs(rest)
            if round(angle / math.pi) % 2:
                signs.append((value.number, value))
        for (flip, zone), bdd in self.signs.items():
            if bdd != algebra.false:
                signs.append((flip.number, algebra.literal(bdd, zone)[0]))
        partners: dict[Value, list[Value]] = defaultdict(list)
        for first, second in sorted(self.products, key=lambda pair: pair[1].number):
            partners[first].append(second)
        for first, seconds in partners.items():
            second = algebra.sum(seconds)
            if second is not algebra.zero and (matters(first) or matters(second)):
                product, _ = algebra.all_of([(first, False), (second, False)])
                signs.append((max(first.number, seconds[0].number), product))

        # In the order in which the circuit made them, terms that cancel come close together.
        signs.sort(key=lambda term: term[0])
        sign = algebra.sum([value for _, value in signs])
        sign = reduce(algebra.xor, map(algebra.of_variable, sign.variables & outcomes), sign)
        fractions.sort(key=lambda term: term[0].number)
        rows = dict(
            zip(
                fractions, algebra.by_row(algebra.bdd(value) for value, _ in fractions), strict=True
            )
        )
        fractions.sort(key=rows.__getitem__)
        wrong, rounding = self._not_whole([*fractions, (sign, math.pi)])
        return wrong, error + rounding

    def _not_whole(self, terms: list[tuple[Value, float]]) -> tuple[Bdd, float]:
        """Sorts the strings by the sum of their angles, and returns those whose sum is not 0."""
        algebra, error = self.algebra, 0.0
        classes = {0: (0.0, algebra.true)}
        for value, angle in terms:
            bit, earlier, classes, worst = algebra.bdd(value), classes, {}, 0.0
            for total, strings in earlier.values():
                for part, moved in (strings & ~bit, total), (strings & bit, total + angle):
                    if part != algebra.false:
                        key = round(moved / math.tau * _STEPS) % _STEPS
                        kept, others = classes.get(key, (moved * bool(key), algebra.false))
                        classes[key] = kept, others | part
                        algebra.check(classes[key][1])
                        worst = max(worst, abs(math.remainder(moved - kept, math.tau)))
            error += worst
            if len(classes) > _MOST_SUMS:
                raise Unproved("its phases do not cancel in a way that the proof can follow")
        return ~classes.get(0, (0.0, algebra.false))[1], error

    def _add_sign(self, cause: tuple[Value, int | None], sign: Bdd) -> None:
        self.signs[cause] = self.signs[cause] ^ sign if cause in self.signs else sign
