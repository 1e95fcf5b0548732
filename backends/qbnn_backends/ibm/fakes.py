"""IBM's fake devices, which are snapshots of real ones, simulated with their noise."""

from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime import fake_provider

from qbnn_backends.qiskit.machines import used_qubits
from qbnn_ir.support.diagnostics import unknown


@cache
def named(name: str) -> Any:
    # The provider's own look-up builds every fake, and one of them warns when it is built.
    classes = vars(fake_provider).values()
    fakes = {kind.backend_name: kind for kind in classes if hasattr(kind, "backend_name")}
    if name not in fakes:
        raise unknown("fake device", name, fakes)
    return fakes[name]()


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
    return AerSimulator(noise_model=NoiseModel.from_backend(backend))
