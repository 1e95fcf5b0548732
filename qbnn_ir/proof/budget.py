"""What a proof may spend, and how it gives up."""

import time
from dataclasses import dataclass

TOLERANCE = 1e-5  # on amplitudes; exported angles are often rounded to ten digits


class Unproved(Exception):
    """The proof cannot go on. That says nothing about whether the circuit is right."""


class OutOfTime(Unproved):
    def __init__(self) -> None:
        super().__init__("the time limit was reached")


class TooLarge(Unproved):
    def __init__(self) -> None:
        super().__init__("its decision diagrams grow too large")


@dataclass(frozen=True)
class Deadline:
    """In CPU seconds, so that a verdict does not depend on what else the machine is doing."""

    end: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.process_time() + seconds)

    @property
    def remaining(self) -> float:
        return self.end - time.process_time()

    def check(self) -> None:
        if self.remaining <= 0:
            raise OutOfTime
