"""How large a circuit is on a device, and how likely a shot of it is to meet no error."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from qbnn_backends.qiskit import router
from qbnn_backends.qiskit.machines import noisy_amplitudes, used_qubits
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import counted, error
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.sdk import AMPLITUDE_BYTES, check_free, writable_size

TWO_QUBIT_GATES = Limit("two-qubit gates for an IBM device", 5_000_000, "lower `--iterations`")
# In amplitudes that gates change, of which a core does about 250 million a second with noise.
_MOST_WORK, _MOST_WORK_FOR_NOISE = 5e11, 5e9
_ONLY_NOISE = 1e-6  # a chance of no error below which shots tell nothing


@dataclass(frozen=True)
class Prospects:
    device: str
    qubits: int
    gates: int
    two_qubit_gates: int
    depth: int  # 0 until it is transpiled
    success: float | None  # None without calibration

    @classmethod
    def of(cls, circuit: Any, machine: Any) -> "Prospects":
        """For a circuit that has been transpiled for the machine."""
        index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
        steps = [(step.name, [index[qubit] for qubit in step.qubits]) for step in circuit.data]
        pairs = Counter((qubits[0], qubits[1]) for _, qubits in steps if len(qubits) == 2)
        measured = Counter(qubits[0] for name, qubits in steps if name == "measure")
        success = router.device(machine).success(pairs, measured) if pairs else None
        sizes = len(used_qubits(circuit)), len(steps), pairs.total(), circuit.depth()
        return cls(machine.name, *sizes, success)

    @classmethod
    def at_best(cls, program: Program, machine: Any) -> "Prospects":
        """Before the transpiler's long work: with no swaps, and every gate on the best coupler."""
        size = writable_size(program)
        errors = router.device(machine).gate_errors if size.cx and machine.num_qubits > 1 else {}
        success = (1 - min(errors.values())) ** size.cx if errors else None
        return cls(machine.name, program.width, size.gates, size.cx, 0, success)

    def __str__(self) -> str:
        sizes = counted(self.qubits, "qubit"), counted(self.two_qubit_gates, "two-qubit gate")
        text = f"{', '.join(sizes)} and depth {self.depth:,}"
        if self.success is None:
            return text
        return f"{text}; estimated chance of a shot with no error {self.success:.3g}"

    def check(self, circuits: int, shots: int, is_fake: bool) -> None:
        """Refuse what a device would not take, or what is not worth simulating with its noise."""
        TWO_QUBIT_GATES.check(self.two_qubit_gates)
        if not is_fake:
            return
        work = circuits * self.gates * noisy_amplitudes(self.qubits, shots)
        task = f"{counted(shots * circuits, 'shot')} of {self.qubits} noisy qubits"
        advice = "use `--backend native` for the result without noise, or a smaller model"
        if self.success is not None and self.success < _ONLY_NOISE and work > _MOST_WORK_FOR_NOISE:
            raise error(
                f"{self.device} would give only noise: with {self.two_qubit_gates:,} two-qubit "
                f"gates, the chance of a shot with no error is at most {self.success:.1g}, and "
                f"{task} take long to simulate",
                help=advice,
            )
        if work > _MOST_WORK:
            raise error(
                f"{self.device} would take too long to simulate: {task}, with {self.gates:,} gates",
                help=f"lower `--shots`, {advice}",
            )
        check_free(
            f"simulating {self.device}",
            f"{self.qubits} qubits",
            AMPLITUDE_BYTES << self.qubits,
            advice,
        )
