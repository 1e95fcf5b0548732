"""Two-qubit gates of one Grover iteration on heavy-hex: qbnn beside the tuned narrow baseline.

Both go through the same router, on the same device and within the same width. Ours also brings the
weights back to their places, twice. The baseline is spared that, and also gets Qiskit's stock
level 3 on the device; the better of its two counts is the one compared.
"""

import argparse
from statistics import geometric_mean

from qiskit import transpile
from qiskit.transpiler import CouplingMap

import qbnn_ir as qbnn
from benchmarks.baseline import one_iteration
from benchmarks.networks import CASES, reference_case
from qbnn_ir.analysis.cost import count
from qbnn_ir.support.tables import text_table
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.targets.routing.devices import find_device
from qbnn_ir.targets.routing.router import route

TARGET = 2


def measure(name: str, shape: str, seed: int) -> tuple[str, str, int, int, int, int, int, float]:
    task = reference_case(name)
    baseline = one_iteration(task, wide=False)
    device = find_device(shape, baseline.num_qubits)
    options = {"iterations": 1, "basis": "cx", "max_qubits": baseline.num_qubits, "seed": seed}
    if not qbnn.verify(task, device=device, **options).ok:
        raise SystemExit(f"{name}: the routed circuit failed verification")
    unrouted = qbnn.compile(task, **options).cost().cx
    ours = qbnn.compile(task, device=device, **options).cost().cx
    same_router = count(route(read(baseline), device, seed)).cx
    coupling = CouplingMap(device.edges)
    coupling.make_symmetric()
    stock = transpile(
        baseline,
        basis_gates=["cx", "u"],
        coupling_map=coupling,
        optimization_level=3,
        seed_transpiler=seed,
    ).count_ops()["cx"]
    before = baseline.count_ops()["cx"]
    return (
        name,
        device.name,
        before,
        same_router,
        stock,
        unrouted,
        ours,
        min(same_router, stock) / ours,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--device", default="heavy-hex")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows = [measure(name, arguments.device, arguments.seed) for name in arguments.cases]
    header = "case", "device", "baseline", "routed", "by level 3", "qbnn", "routed", "ratio"
    print(text_table(header, [(*row[:-1], round(row[-1], 2)) for row in rows]))
    print(f"geometric mean {geometric_mean(row[-1] for row in rows):.2f}, target {TARGET}")
    noisy = qbnn.compile(reference_case("neuron2")).run(backend="ibm:fake_fez", shots=4000)
    print(f"neuron2 on ibm:fake_fez gives 01 in {noisy.success_probability:.1%}, target 80%")


if __name__ == "__main__":
    main()
