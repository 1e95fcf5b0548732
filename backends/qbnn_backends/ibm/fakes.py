"""IBM's fake devices, which are snapshots of real ones, simulated with their noise."""

from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime import fake_provider

from qbnn_backends.qiskit.aer import bound_rows, run_on
from qbnn_backends.qiskit.machines import row_by_row, run_circuits, used_qubits
from qbnn_ir.support.diagnostics import unknown
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Counts, Floats, Request
from qbnn_ir.targets.sdk import stoppably


@cache
def named(name: str) -> Any:
    # The provider's own look-up builds every fake, and one of them warns when it is built.
    classes = vars(fake_provider).values()
    fakes = {kind.backend_name: kind for kind in classes if hasattr(kind, "backend_name")}
    if name not in fakes:
        raise unknown("fake device", name, fakes)
    return fakes[name]()


@working("simulating with noise")
def run(machine: Any, circuits: list[Any], request: Request, values: Floats) -> list[Counts]:
    """Run what `for_machine` gave, on each row."""
    noisy, width = simulator(machine, circuits), max(len(used_qubits(c)) for c in circuits)
    if 2**width > request.shots or not all(map(_measures_last, circuits)):
        return run_circuits(noisy, circuits, request, values)
    # Aer would keep a density matrix too, but it is slow to draw shots from one.
    random, counts = np.random.default_rng(request.seed), []
    for circuit, program in zip(circuits, request.programs, strict=True):
        bits = dict(sorted(_measurements(circuit)))
        unmeasured = circuit.remove_final_measurements(inplace=False)
        unmeasured.save_probabilities(list(bits.values()))
        bound = bound_rows(unmeasured, program, values)
        chances = stoppably(len(circuit) * len(bound), 4**width, _probabilities, noisy, bound)
        read = _misread(chances, [machine.target["measure"][qubit,] for qubit in bits.values()])
        strings = np.zeros((read.shape[1], program.weight_count), np.uint8)
        strings[:, list(bits)] = np.arange(len(strings))[:, None] >> np.arange(len(bits)) & 1
        texts = [row.tobytes().decode() for row in strings + ord("0")]
        shots = random.multinomial(request.shots, read / read.sum(axis=1, keepdims=True)).tolist()
        counts.append(
            [{t: n for t, n in sorted(zip(texts, row, strict=True)) if n} for row in shots]
        )
    return row_by_row(counts)


def simulator(machine: Any, circuits: list[Any]) -> Any:
    """Aer with the machine's noise, on only those qubits that the circuits use.

    Building and copying the noise of a whole device takes far longer than a small job does.
    """
    return _simulator(machine, frozenset().union(*map(used_qubits, circuits)))


@lru_cache(maxsize=8)
def _simulator(machine: Any, qubits: frozenset[int]) -> Any:
    whole = machine.target
    part = Target(num_qubits=whole.num_qubits, dt=whole.dt, qubit_properties=whole.qubit_properties)
    for name, properties in whole.items():
        if kept := {on: p for on, p in properties.items() if on and qubits.issuperset(on)}:
            part.add_instruction(whole.operation_from_name(name), kept, name)
    backend = SimpleNamespace(version=2, target=part, operation_names=list(whole), dt=whole.dt)
    # With noise, fusing gates pays on far fewer qubits than Aer expects.
    return AerSimulator(noise_model=NoiseModel.from_backend(backend), fusion_threshold=4)


def _measurements(circuit: Any) -> list[tuple[int, int]]:
    """The bit and the qubit of each."""
    steps = (step for step in circuit.data if step.name == "measure")
    return [
        (circuit.find_bit(s.clbits[0]).index, circuit.find_bit(s.qubits[0]).index) for s in steps
    ]


def _measures_last(circuit: Any) -> bool:
    measured: set[Any] = set()
    for step in circuit.data:
        if not measured.isdisjoint(step.qubits):
            return False
        if step.name == "measure":
            measured.update(step.qubits)
    return len(circuit.cregs) == 1


def _probabilities(noisy: Any, circuits: list[Any]) -> Floats:
    result = run_on(noisy, circuits, shots=1, method="density_matrix")
    return np.array([result.data(row)["probabilities"] for row in range(len(circuits))]).clip(0)


def _misread(chances: Floats, readouts: list[Any]) -> Floats:
    """Each bit is flipped with the chance that the device gives for its readout, as in Aer."""
    for bit, readout in enumerate(readouts):
        flip = (readout and readout.error) or 0
        chances = (1 - flip) * chances + flip * chances[:, np.arange(chances.shape[1]) ^ 1 << bit]
    return chances
