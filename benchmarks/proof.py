"""The proof: how long it takes, how many models it reaches, and that no faulty circuit passes.

Times are CPU seconds for `verify` on a compiled whole search, and leave out compiling.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from itertools import count, cycle, pairwise

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from qbnn_ir.analysis import cost
from qbnn_ir.classical.counting import count_strings
from qbnn_ir.ir.nodes import Seq
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.task import Criterion
from qbnn_ir.proof.budget import Deadline
from qbnn_ir.proof.prover import Claim, prove
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.verify.command import verify_compilation, verify_program
from tests.gate_faults import mutations

TIMED = (((23, 5, 1), 200, 10), ((31, 16, 1), 200, 60))  # shape, rows, and the target in seconds
FORMS = {
    "default": {},
    "CX basis": {"basis": "cx"},
    "Clifford+T": {"objective": "t", "basis": "clifford+t"},
    "measured uncomputation": {"objective": "t", "measured_uncompute": True},
    "depth": {"objective": "depth"},
    "fewest qubits": {"objective": "qubits"},
    "routed": {"device": "heavy-hex"},
    "the paper's": {"optimize": 0},
}


def timed_proof(task, time_limit, **options):
    compilation = qbnn.compile(task, **{"iterations": 1} | options).compilation
    gates = cost.count(compilation.program).gates
    start = time.process_time()
    verdict = verify_compilation(compilation, time_limit=time_limit, sample=False)
    return verdict, gates, round(time.process_time() - start, 2)


def speed_rows(cases, seed):
    for shape, rows, target in cases:
        task = dense_task(shape, rows, rows // 20, seed)
        verdict, gates, seconds = timed_proof(task, 2 * target)
        yield task.name, task.network.weight_count, rows, gates, verdict.proved, seconds, target


def form_rows(seed):
    task = dense_task((6, 5, 1), 12, 1, seed)
    for name, options in FORMS.items():
        verdict, gates, seconds = timed_proof(task, 20, **options)
        yield name, task.network.weight_count, gates, verdict.proved, seconds


def random_model(seed):
    """No hidden layer to three, 25 to 150 weights (too many to enumerate), and 12 to 60 rows."""
    random = np.random.default_rng(seed)
    hidden = seed % 4
    while True:
        inputs = int(random.integers(4, 25) if hidden else random.integers(25, 65))
        shape = (inputs, *random.integers(2, 9, hidden).tolist(), 1)
        if 25 <= sum(a * b for a, b in pairwise(shape)) <= 150:
            rows = min(int(random.integers(12, 61)), 2**inputs * 3 // 4)
            return dense_task(shape, rows, int(random.integers(0, rows // 8 + 1)), seed)


def reach(models, seed):
    tasks = [random_model(1000 * seed + number) for number in range(models)]
    results = [timed_proof(task, 10) for task in tasks]
    missed = [t.name for t, (verdict, *_) in zip(tasks, results, strict=True) if not verdict.proved]
    seconds = [seconds for *_, seconds in results]
    return (
        f"random models proved: {models - len(missed)} of {models} (target: 95%), in a median of "
        f"{np.median(seconds):.2f} s and at most {max(seconds):.1f} s. "
        f"Not proved: {missed or 'none'}"
    )


def mutants(wanted, seed):
    """The simulator runs every string to say which mutants are faulty. It shares no step with
    the proof, which is given each mutant alone."""
    task, tally = dense_task((3, 2, 1), 6, 1, seed), Counter()
    claim = Claim(task.network.weight_count, np.pi, task)
    forms = [FORMS[name] for name in ("default", "CX basis", "measured uncomputation", "routed")]
    programs = [qbnn.compile(task, part="oracle", **form).compilation.program for form in forms]
    for program, gates in cycle([(program, unroll(program.body)) for program in programs]):
        for mutation in mutations(gates, 15, 10_000 * seed + tally.total()):
            if tally[False, False] + tally[False, True] < wanted:
                mutant = replace(program, body=Seq(tuple(mutation.apply(gates))))
                is_right = verify_program(task, mutant, exhaustive=True).ok
                tally[
                    is_right, prove(mutant.body, mutant.width, claim, Deadline.after(2)).proved
                ] += 1
        if tally[False, False] + tally[False, True] == wanted:
            break
    return (
        f"faulty mutants proved: {tally[False, True]} of {wanted} (target: none); "
        f"harmless ones proved: {tally[True, True]} of {tally[True, True] + tally[True, False]}"
    )


def lost_row_cases(seed):
    """Models of 24 to 28 weights, each with a row whose loss lets other strings through."""
    shapes = (24, 1), (11, 2, 1), (7, 3, 1), (5, 4, 1), (6, 4, 1), (12, 2, 1), (26, 1)
    for number in count(1000 * seed):
        random = np.random.default_rng(number)
        errors = int(random.integers(0, 3))
        task = dense_task(
            shapes[number % len(shapes)], int(random.integers(24, 41)), errors, number
        )
        kept = np.delete(np.arange(len(task.dataset)), random.integers(len(task.dataset)))
        lost = task.restricted(Criterion(tuple(kept.tolist()), (task.min_correct - 1,)))
        if count_strings(lost).marked != count_strings(task).marked:
            yield task, qbnn.compile(lost, part="oracle").compilation.program


def lost_rows(total, seed):
    cases = (case for case, _ in zip(lost_row_cases(seed), range(total), strict=False))
    caught = sum(verify_program(task, program).ok is False for task, program in cases)
    return f"oracles that lost one row, caught: {caught} of {total} (target: all)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    parser.add_argument("--seed", type=int, default=1, help="for other models")
    sections = "speed", "forms", "reach", "mutants", "lost-rows"
    parser.add_argument("--only", choices=sections, action="append")
    arguments = parser.parse_args()
    quick, seed, chosen = arguments.quick, arguments.seed, arguments.only or sections
    if "speed" in chosen:
        header = "model", "weights", "rows", "gates", "proved", "seconds", "target"
        print(text_table(header, speed_rows(TIMED[:1] if quick else TIMED, seed)), flush=True)
    if "forms" in chosen:
        header = "form", "weights", "gates", "proved", "seconds"
        print(text_table(header, form_rows(seed)), flush=True)
    if "reach" in chosen:
        print(reach(8 if quick else 40, seed), flush=True)
    if "mutants" in chosen:
        print(mutants(30 if quick else 500, seed), flush=True)
    if "lost-rows" in chosen:
        print(lost_rows(3 if quick else 50, seed))


if __name__ == "__main__":
    main()
