"""The result of `verify`."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Verdict(Result):
    """Whether a circuit is right, and on what evidence."""

    ok: bool | None  # None is undecided, which is never a pass
    exhaustive: bool = False  # every weight string was covered, in every part
    checked: int = 0  # distinct weight strings covered in the oracle, or in the part at fault
    counterexample: str | None = None
    reason: str = ""
    # Of those checked. A proof runs no string, so it has these only if they are quick to count.
    marked: int | None = 0
    borderline: int | None = 0  # at the threshold, or a point under it
    method: Literal["proof", "enumeration", "sample"] | None = None  # the weakest that a part had
    unproved: str = ""  # why a sample had to do
    # Of a whole search, where they are known.
    stages: tuple[int, ...] | None = None  # each one's iterations, innermost first
    success_probability: float | None = None
    success_is_exact: bool = True
    best_iterations: int | None = None  # of a plain search

    @property
    def proved(self) -> bool:
        """Whether the circuit is right for every weight string, by proof or by enumeration."""
        return bool(self.ok and self.exhaustive)

    @property
    def iterations(self) -> int | None:
        """Of a whole search's outermost stage."""
        return self.stages[-1] if self.stages else None

    def as_dict(self) -> dict[str, Any]:
        stages = None if self.stages is None else list(self.stages)
        derived = {"stages": stages, "iterations": self.iterations}
        return {"ok": self.ok, "proved": self.proved} | asdict(self) | derived

    def __str__(self) -> str:
        if self.ok is None:
            return f"undecided: {self.reason}"
        if not self.ok:
            witness = f"\nweight string: {self.counterexample}" if self.counterexample else ""
            return f"wrong: {self.reason}{witness}"
        return "\n".join([*self._evidence(), *self._search()])

    def _evidence(self) -> list[str]:
        tally = ""
        if self.marked is not None and self.borderline is not None:
            tally = f"{self.marked:,} marked, {self.borderline:,} at or just under the threshold"
        if not self.exhaustive:
            return [self.reason, f"sampled, not proved: {self.unproved}", f"sample: {tally}"]
        strings = (
            f"2^{self.checked.bit_length() - 1}" if self.checked >> 40 else f"{self.checked:,}"
        )
        extent = "proved for all" if self.method == "proof" else "exhaustive:"
        return [f"ok: {self.reason}", f"{extent} {strings} weight strings{tally and ', '}{tally}"]

    def _search(self) -> list[str]:
        if not self.stages:
            return []
        counts = " x ".join(f"{count:,}" for count in self.stages)
        line = f"search: {counts} iteration{'s' * (self.stages != (1,))}"
        if self.success_probability is None:
            return [f"{line}; their success is not known, as the marked strings were not counted"]
        line += (
            f", success {'' if self.success_is_exact else 'about '}{self.success_probability:.3g}"
        )
        if self.best_iterations not in (None, self.iterations):
            line += f" (the best number of iterations is {self.best_iterations:,})"
        return [line]
