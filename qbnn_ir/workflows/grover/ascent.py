"""Dürr and Høyer's rising threshold: search for any better string, until none turns up."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.strings import from_text
from qbnn_ir.model.task import Task
from qbnn_ir.planning.blind.tries import Try
from qbnn_ir.support.deadline import check_deadline
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.grover.machine import Shot
from qbnn_ir.workflows.grover.sampler import marked_scores
from qbnn_ir.workflows.grover.train_result import Improvement


@dataclass
class Ascent:
    """It is whole after every try, so it can be stopped at any time."""

    task: Task
    history: list[Improvement] = field(default_factory=list)
    oracle_calls: int = 0
    measurements: int = 0
    cx: int = 0
    chance_of_better: float = 1.0

    @property
    def wanted(self) -> int:
        return self.history[-1].correct + 1 if self.history else 0

    def climb(
        self,
        tries: Callable[[Task, Bits | None], Iterator[Try]],
        shoot: Callable[[Task, Sequence[Stage]], Shot],
    ) -> None:
        """`tries` plans, and sees nothing of `shoot` but the best string that it has given."""
        with progress_bar("training", None, " tries") as progress:
            while self.wanted <= self.task.dataset.total:
                better = replace(self.task, min_correct=self.wanted)
                best = from_text([self.history[-1].weights]) if self.history else None
                for stages, doubt in tries(better, best):
                    check_deadline()
                    progress.update(1)
                    if self.record(shoot(better, stages)):
                        progress.set_description(f"training, at {self.wanted - 1:,}", refresh=False)
                        break
                    self.chance_of_better = doubt
                else:
                    return

    def record(self, shot: Shot) -> bool:
        """Count the shot, and keep its string if that is better."""
        self.oracle_calls += shot.oracle_calls + 1
        self.measurements += 1
        self.cx += shot.cx
        texts = [] if shot.text is None else [shot.text]
        scores = marked_scores(replace(self.task, min_correct=self.wanted), texts)
        for text, score in scores.items():
            self.chance_of_better = float(score < self.task.dataset.total)
            self.history.append(Improvement(text, score, self.oracle_calls, self.cx))
        return bool(scores)
