"""The result of `verify`."""

from dataclasses import asdict, dataclass
from typing import Any

from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Verdict(Result):
    ok: bool | None  # None is undecided, which is never a pass
    exhaustive: bool = False  # every weight string was run through every part
    checked: int = 0  # distinct weight strings run through the oracle, or the part at fault
    counterexample: str | None = None
    reason: str = ""
    marked: int = 0  # of those checked
    borderline: int = 0  # of those checked: at the threshold, or a point under it

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if self.ok is None:
            return f"undecided: {self.reason}"
        if not self.ok:
            witness = f"\nweight string: {self.counterexample}" if self.counterexample else ""
            return f"wrong: {self.reason}{witness}"
        extent = "exhaustive" if self.exhaustive else "sampled"
        return (
            f"ok: {self.reason}\n{extent}: {self.checked:,} weight strings, "
            f"{self.marked:,} marked, {self.borderline:,} at or just under the threshold"
        )
