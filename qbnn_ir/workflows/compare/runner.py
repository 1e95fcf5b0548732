"""Running each step of a comparison in a process of its own, within its time limit."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from qbnn_ir.support.subprocesses import Stopped, isolated
from qbnn_ir.workflows.compare.contestants import Judged, judge
from qbnn_ir.workflows.verify.result import Verdict

TIMEOUT = 6  # seconds after which, by default, an SDK's best so far is taken
_FIRST_RESULT = 60  # until when it may go on by default, if it has none
_OWN_STEP = 300  # the least time limit of a check, and the default one of qbnn's compiler


@dataclass(frozen=True)
class Runner:
    pool: Executor
    timeout: float | None
    cancel: threading.Event

    def own(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return isolated(self.timeout or _OWN_STEP, function, *arguments, cancel=self.cancel)

    def rival(self, function: Callable[..., Any], *arguments: Any) -> Any:
        timeout, patience = self.timeout or TIMEOUT, self.timeout or _FIRST_RESULT
        return isolated(timeout, function, *arguments, patience=patience, cancel=self.cancel)

    def judge(self, *arguments: Any) -> Judged:
        """In another process than the compiler's, which therefore cannot sway it."""
        limit = max(self.timeout or 0, _OWN_STEP)
        steps: Callable[..., Any] = judge
        try:
            judged: Judged = isolated(limit, steps, *arguments, cancel=self.cancel)
        except Stopped as stop:
            if not isinstance(counted := stop.last, Judged):
                raise
            reason = f"the check did not finish: {stop.detail}"
            return replace(counted, verdict=Verdict(None, reason=reason))
        return judged
