"""Recognising the change in a neuron's output from one row to another.

A neuron that is updated from row to row never has its output computed whole: the gates give only
the XOR of two outputs. Values at a few random points say which two to try.
"""

import random
from collections.abc import Sequence
from itertools import islice

from oxidd.bcdd import BCDDFunction as Bdd

_POINTS = 32
_MOST_TRIES = 4


class Changes:
    """For functions of the given variables alone."""

    def __init__(self, variables: Sequence[int], outputs: Sequence[Bdd]) -> None:
        chance = random.Random(0)
        self._points = [[(v, chance.random() < 0.5) for v in variables] for _ in range(_POINTS)]
        self._outputs = {self._signature(output): output for output in outputs}
        self._tried: set[Bdd] = set()

    def ends(self, change: Bdd) -> tuple[Bdd, Bdd] | None:
        """Two outputs whose XOR is the function. Each function is tried once."""
        if change in self._tried:
            return None
        self._tried.add(change)
        outputs, signature = self._outputs, self._signature(change)
        pairs = (
            (old, outputs[key ^ signature])
            for key, old in outputs.items()
            if key ^ signature in outputs
        )
        likely = islice(pairs, _MOST_TRIES) if signature else ()
        return next((pair for pair in likely if pair[0] ^ pair[1] == change), None)

    def _signature(self, function: Bdd) -> int:
        return sum([function.eval(point) << place for place, point in enumerate(self._points)])
