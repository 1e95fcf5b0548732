"""IBM's devices, through the Sampler of qiskit-ibm-runtime, and their local fakes."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2
from qiskit_ibm_runtime import IBMBackend, QiskitRuntimeService, Sampler
from qiskit_ibm_runtime.accounts import AccountNotFoundError
from qiskit_ibm_runtime.exceptions import (
    RuntimeInvalidStateError,
    RuntimeJobFailureError,
    RuntimeJobMaxTimeoutError,
)
from qiskit_ibm_runtime.utils import validate_isa_circuits

from qbnn_backends.ibm import fakes
from qbnn_backends.ibm.prospects import Prospects
from qbnn_backends.qiskit import router
from qbnn_backends.qiskit.aer import by_parameter
from qbnn_backends.qiskit.machines import (
    NO_VALUES,
    check_fit,
    for_machine,
    row_by_row,
)
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Counts, Device, Floats, Job, Request
from qbnn_ir.targets.registers import RESULT_REGISTER
from qbnn_ir.targets.sdk import tally

EXECUTIONS = Limit("shots in one job, over all its circuits", 10_000_000, "lower `--shots`")
_NOTE = "qbnn"
_TAG = "qbnn-"  # and then a random number, by which a job is found if its id never arrives
_FAILURES = (QiskitError, OSError)


def device(machine: Any) -> Device:
    return router.device(_resolve(machine))


def sample_on(machine: Any, request: Request) -> list[Counts]:
    return sample_rows(machine, request, NO_VALUES)


def sample_rows(machine: Any, request: Request, values: Floats) -> list[Counts]:
    machine = _resolve(machine)
    is_fake, runs = not isinstance(machine, IBMBackend), len(request.programs) * len(values)
    if not is_fake:
        EXECUTIONS.check(request.shots * runs)
    check_fit(request.programs[0], machine)
    Prospects.at_best(request.programs[0], machine).check(runs, request.shots, is_fake)
    circuits = for_machine(request, machine)
    with _explained():
        validate_isa_circuits(circuits, machine.target)  # the Sampler no longer does
    prospects = Prospects.of(max(circuits, key=len), machine)
    prospects.check(runs, request.shots, is_fake)
    each = f"{runs:,} circuits of up to " if runs > 1 else ""
    request.watcher.describe(f"{machine.name}: {request.shots:,} shots of {each}{prospects}")
    if is_fake:
        return fakes.run(machine, circuits, request, values)
    request.watcher.approve()
    circuits[0].metadata = {_NOTE: request.note}
    pairs = zip(circuits, request.programs, strict=True)
    pubs = [(c, by_parameter(c, program, values)) if c.parameters else c for c, program in pairs]
    job = _submit(machine, pubs, request.shots)
    request.watcher.submitted(job.job_id())
    return _counts(_result(job), len(values))


def fetch(job: str, wait: bool) -> Job:
    """`job` is an id, or the tag that is given when the reply to a submission is lost."""
    with _explained():
        service = QiskitRuntimeService()
        found = _tagged(service, job) if job.startswith(_TAG) else service.job(job)
        if found is None:
            raise error(
                f"IBM Quantum has no job with the tag {job}", help="it is safe to run again"
            )
        name = found.backend().name
        if not wait and not found.in_final_state():
            return Job(name, found.status().lower(), [], "")
    result = _result(found)
    note = result[0].metadata.get("circuit_metadata", {}).get(_NOTE)
    if note is None:
        raise error(f"job {job} was not submitted by qbnn")
    return Job(name, "done", _counts(result, max(item.data.size for item in result)), note)


def _submit(machine: Any, pubs: list[Any], shots: int) -> Any:
    """Submits once. A failure may be only a lost reply, so the job is then sought by its tag."""
    sampler, tag = Sampler(mode=machine), f"{_TAG}{uuid.uuid4().hex[:16]}"
    sampler.options.environment.job_tags = [tag]
    advice = f"before you run it again, see whether `qbnn fetch {tag}` finds it"
    try:
        return sampler.run(pubs, shots=shots)
    except KeyboardInterrupt:
        raise error("stopped while submitting, so the job may exist", help=advice) from None
    except _FAILURES as problem:
        failure = f"IBM Quantum: {getattr(problem, 'message', problem)}"
    try:
        job = _tagged(machine.service, tag)
    except _FAILURES:
        raise error(f"{failure}; the job may exist all the same", help=advice) from None
    if job is None:
        raise error(f"{failure}; the job is not listed so far", help=advice)
    return job


def _tagged(service: Any, tag: str) -> Any:
    return next(iter(service.jobs(job_tags=[tag])), None)


@working("waiting for the job")
def _result(job: Any) -> Any:
    """Waits for it. Only a broken connection is worth another try."""
    with _explained(f"`qbnn fetch {job.job_id()}` asks for the result again"):
        try:
            result = job.result()
        except (RuntimeJobFailureError, RuntimeJobMaxTimeoutError) as problem:
            reason = str(problem.message).removeprefix("Unable to retrieve job result. ")
            raise error(f"job {job.job_id()} failed, so it has no result: {reason}") from None
        except RuntimeInvalidStateError:
            raise error(f"job {job.job_id()} was cancelled, so it has no result") from None
        except (ValueError, LookupError, TypeError) as problem:  # from the SDK's decoders
            raise error(f"the result of job {job.job_id()} cannot be read: {problem}") from None
    if not result or isinstance(result, str | dict):
        help = "IBM Quantum's page for the job may say why"
        raise error(f"job {job.job_id()} finished, but its result is empty", help=help)
    return result


def _counts(result: Any, rows: int) -> list[Counts]:
    """A Sampler's bit arrays put bit 0 last unless told otherwise."""
    by_program = []
    for item in result:
        if RESULT_REGISTER not in item.data or not item.data[RESULT_REGISTER].num_shots:
            raise error("the job finished, but its result is empty")
        bits = item.data[RESULT_REGISTER].to_bool_array(order="little")
        tallies = [tally(shots) for shots in bits.reshape(-1, *bits.shape[-2:])]
        by_program.append(tallies * (rows // len(tallies)))  # without parameters it runs once
    return row_by_row(by_program)


def _resolve(machine: Any) -> Any:
    if isinstance(machine, BackendV2):
        return machine
    if not (isinstance(machine, str) and machine):
        raise error("name an IBM device, as in ibm:ibm_fez or ibm:fake_fez")
    if machine.startswith("fake_"):
        return fakes.named(machine)
    with _explained():
        return QiskitRuntimeService().backend(machine)


@contextmanager
def _explained(help: str | None = None) -> Iterator[None]:
    """IBM's errors, and the network's, as ours."""
    try:
        yield
    except AccountNotFoundError:
        raise error(
            "no IBM Quantum account is saved on this computer",
            help="call QiskitRuntimeService.save_account(token=..., instance=...) once, "
            "or try a local fake such as ibm:fake_fez",
        ) from None
    except _FAILURES as problem:
        raise error(f"IBM Quantum: {getattr(problem, 'message', problem)}", help=help) from None
