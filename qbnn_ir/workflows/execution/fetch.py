"""The results of jobs that were submitted to a device earlier."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from qbnn_ir import targets
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result
from qbnn_ir.targets.protocol import Counts
from qbnn_ir.workflows.execution.backends import NOTE_VERSION
from qbnn_ir.workflows.execution.shots import estimate

_SHOWN = 32


@dataclass(frozen=True)
class Fetched(Result):
    """A finished search has `counts`. A finished circuit has a row of values for each input."""

    job: str
    device: str
    status: str
    counts: Counts | None = None
    expectation: list[Any] | None = None
    standard_error: list[Any] | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [f"job {self.job} on {self.device}: {self.status}"]
        counts = list((self.counts or {}).items())
        lines += (f"{string}  {count:,}" for string, count in counts[:_SHOWN])
        if counts[_SHOWN:]:
            lines.append(f"and {len(counts) - _SHOWN:,} rarer strings, which --json lists")
        for row in zip(self.expectation or [], self.standard_error or [], strict=True):
            values, errors = (part if isinstance(part, list) else [part] for part in row)
            lines.append("  ".join(map("{:.6g} +- {:.2g}".format, values, errors)))
        return "\n".join(lines)


def fetch(job: str, *, wait: bool = False, backend: str = "ibm") -> Fetched:
    """The result of a job that was submitted to a device, or its status if it has not finished.

    Args:
        job: The id that `run` printed, or the tag that it gave when a reply was lost.
        wait: Whether to wait for the job to finish.
        backend: The backend that submitted it.

    Returns:
        The counts of a search, or the expectations of a circuit, once `status` is "done".

    Examples:
        >>> qbnn.fetch("JOB_ID", wait=True).status  # doctest: +SKIP
        'done'

        Only a backend that submits to a device has jobs:

        >>> qbnn.fetch("JOB_ID", backend="qasm3")
        Traceback (most recent call last):
        qbnn_ir.support.diagnostics.QbnnError: error: the qasm3 backend does not offer `fetch`
    """
    found = targets.backend(backend, "fetch").fetch(job, wait)
    if not found.counts:
        return Fetched(job, found.device, found.status)
    note = json.loads(found.note)
    if note["version"] != NOTE_VERSION:
        raise error(f"job {job} was submitted by another version of qbnn, which must fetch it")
    if "plan" not in note:
        likeliest_first = sorted(found.counts[0].items(), key=lambda item: -item[1])
        return Fetched(job, found.device, found.status, dict(likeliest_first))
    result = estimate(note["plan"], note["observables"], found.counts)
    values, errors = (
        (part[:, 0] if note["observables"] == 1 else part).tolist()
        for part in result
        if part is not None
    )
    return Fetched(job, found.device, found.status, expectation=values, standard_error=errors)
