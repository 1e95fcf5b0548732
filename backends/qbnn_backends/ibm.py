"""IBM's devices and their local fakes, through the Sampler of qiskit-ibm-runtime."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2
from qiskit_ibm_runtime import IBMBackend, QiskitRuntimeService, Sampler, fake_provider
from qiskit_ibm_runtime.accounts import AccountNotFoundError
from qiskit_ibm_runtime.utils import validate_isa_circuits

from qbnn_backends.qiskit import router
from qbnn_backends.qiskit.machines import counts_of, for_machine
from qbnn_ir.support.diagnostics import counted, error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.protocol import Counts, Device, Job, Request
from qbnn_ir.targets.sdk import AMPLITUDE_BYTES, check_memory

EXECUTIONS = Limit("shots in one job, over all its circuits", 10_000_000, "lower `--shots`")
TWO_QUBIT_GATES = Limit("two-qubit gates for an IBM device", 5_000_000, "lower `--iterations`")
_NOTE = "qbnn"


def device(machine: Any) -> Device:
    return router.device(_resolve(machine))


def sample_on(machine: Any, request: Request) -> list[Counts]:
    machine = _resolve(machine)
    remote = isinstance(machine, IBMBackend)
    EXECUTIONS.check(request.shots * len(request.programs))
    # A fake device would take any number.
    most_shots = machine.configuration().max_shots
    Limit(f"shots for {machine.name}", most_shots, "lower `--shots`").check(request.shots)
    circuits = for_machine(request.programs, machine, request.seed)
    circuits[0].metadata = {_NOTE: request.note}
    with _explained():
        validate_isa_circuits(circuits, machine.target)  # the Sampler no longer does
    largest = max(circuits, key=len)
    width, summary = _summary(largest, machine)
    each = f"{len(circuits):,} circuits of up to " if len(circuits) > 1 else ""
    request.watcher.describe(f"{machine.name}: {request.shots:,} shots of {each}{summary}")
    sampler = Sampler(mode=machine)
    if remote:
        request.watcher.approve()
    else:
        check_memory(f"simulating {machine.name}", width, AMPLITUDE_BYTES << width)
        sampler.options.simulator.seed_simulator = request.seed
    with _explained():
        job = sampler.run(circuits, shots=request.shots)
    if remote:
        request.watcher.submitted(job.job_id())
    with _explained(f"`qbnn fetch {job.job_id()}` asks for the result again" if remote else None):
        return counts_of(job.result())


def fetch(job: str, wait: bool) -> Job:
    with _explained():
        found = QiskitRuntimeService().job(job)
        name = found.backend().name
        if not wait and not found.in_final_state():
            return Job(name, found.status().lower(), [], "")
        result = found.result()
    note = result[0].metadata.get("circuit_metadata", {}).get(_NOTE)
    if note is None:
        raise error(f"job {job} was not submitted by qbnn")
    return Job(name, "done", counts_of(result), note)


def _resolve(machine: Any) -> Any:
    if isinstance(machine, BackendV2):
        return machine
    if not (isinstance(machine, str) and machine):
        raise error("name an IBM device, as in ibm:ibm_fez or ibm:fake_fez")
    if not machine.startswith("fake_"):
        with _explained():
            return QiskitRuntimeService().backend(machine)
    # The provider's own look-up builds every fake, and one of them warns when it is built.
    classes = vars(fake_provider).values()
    fakes = {kind.backend_name: kind for kind in classes if hasattr(kind, "backend_name")}
    if machine not in fakes:
        raise unknown("fake device", machine, fakes)
    return fakes[machine]()


def _summary(circuit: Any, machine: Any) -> tuple[int, str]:
    """How many qubits a circuit uses, and its size and prospects in words."""
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    steps = [(step.name, [index[qubit] for qubit in step.qubits]) for step in circuit.data]
    pairs = Counter((qubits[0], qubits[1]) for _, qubits in steps if len(qubits) == 2)
    TWO_QUBIT_GATES.check(pairs.total())
    width = len({qubit for _, qubits in steps for qubit in qubits})
    qubits_used, gates = counted(width, "qubit"), counted(pairs.total(), "two-qubit gate")
    text = f"{qubits_used}, {gates} and depth {circuit.depth():,}"
    measured = Counter(qubits[0] for name, qubits in steps if name == "measure")
    success = router.device(machine).success(pairs, measured) if pairs else None
    if success is not None:
        text += f"; estimated chance of a shot with no error {success:.3g}"
    return width, text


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
    except (QiskitError, OSError) as problem:
        raise error(f"IBM Quantum: {getattr(problem, 'message', problem)}", help=help) from None
