"""One Grover iteration from qbnn and from the tuned Qiskit baseline, side by side.

qbnn gets the baseline's width as its budget, and no SDK optimiser runs after it. Every circuit is
verified against the reference evaluator before it is counted. `t_counts` has the T gates.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

import qbnn_ir as qbnn
from benchmarks import baseline
from benchmarks.networks import CASES, random_task, reference_case
from qbnn_ir import targets
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.nodes import Oracle, Reflection
from qbnn_ir.ir.program import Program
from qbnn_ir.support.tables import text_table
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.workflows.verify.command import verify_program

# The least geometric mean of the ratios, and the least single ratio.
TARGETS = {"narrow cx": (2, 1.25), "wide cx": (2, 1.25), "depth": (1.25, 1.25)}
MOST_RESIDUE = 0.02


def load(model):
    """A task, and weight strings that it is known to mark."""
    return (reference_case(model), []) if model in CASES else random_task(model)


def checked(task, program, known):
    verdict = verify_program(task, program, samples=1024, include=known)
    if not verdict.ok:
        sys.exit(f"{task.name}: {verdict}")
    return program


def ours(task, known, budget, **options):
    compiled = qbnn.compile(task, iterations=1, max_qubits=budget, **{"basis": "cx"} | options)
    checked(task, compiled.compilation.program, known)
    return compiled


def theirs(task, known, wide):
    """Level 3 rewrites gates across the oracle's end, so the oracle is checked on its own."""
    checked(task, targets.backend("qiskit").optimize(read(baseline.oracle(task, wide)), 1), known)
    return baseline.one_iteration(task, wide)


def residue(program, sdk):
    """The share of the CX that an SDK's strongest setting still removes."""
    parts = [*program.parts(Oracle), *program.parts(Reflection)]
    alone = [Program("part", program.width, part, program.weight_count) for part in parts]
    left = sum(count(targets.backend(sdk).optimize(part, 0)).cx for part in alone)
    return 1 - left / count(program).cx


def measure(model, sdks):
    """For each column: the baseline's width and cost, then ours. Then the residues."""
    task, known = load(model)
    narrow, wide = theirs(task, known, wide=False), theirs(task, known, wide=True)
    columns, programs = {}, []
    for column, circuit in ("narrow cx", narrow), ("wide cx", wide):
        compiled = ours(task, known, circuit.num_qubits)
        cost = compiled.cost()
        columns[column] = circuit.num_qubits, circuit.count_ops()["cx"], cost.qubits, cost.cx
        programs.append(compiled.compilation.program)

    cost = ours(task, known, wide.num_qubits, objective="depth").cost()
    columns["depth"] = wide.num_qubits, wide.depth() + 1, cost.qubits, cost.depth  # + measurement
    name = model if model in CASES else f"{task.name}, {len(task.dataset)} rows"
    return name, columns, {sdk: max(residue(p, sdk) for p in programs) for sdk in sdks}


def report(results):
    for column, (mean_target, least_target) in TARGETS.items():
        rows = [(name, *columns[column]) for name, columns, _ in results]
        ratios = [theirs / ours for _, _, theirs, _, ours in rows]
        header = column, "baseline qubits", "baseline", "qbnn qubits", "qbnn", "ratio"
        print(text_table(header, [(*row, round(row[2] / row[4], 2)) for row in rows]))
        print(f"geometric mean {geometric_mean(ratios):.2f} (target {mean_target}), ", end="")
        print(f"least {min(ratios):.2f} (target {least_target})\n")
    for sdk in results[0][2]:
        most = max(residues[sdk] for *_, residues in results)
        print(f"{sdk} removes at most {most:.2%} more CX (target under {MOST_RESIDUE:.0%})")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="*", choices=CASES, default=CASES)
    parser.add_argument("--random", type=int, default=12, help="how many random models")
    parser.add_argument("--seed", type=int, default=2000, help="of the first random model")
    parser.add_argument("--residue", nargs="*", default=["qiskit"], help="tket takes far longer")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.random)
    with ProcessPoolExecutor() as pool:
        for models in arguments.cases, seeds:
            if models:
                report(list(pool.map(partial(measure, sdks=arguments.residue), models)))


if __name__ == "__main__":
    main()
