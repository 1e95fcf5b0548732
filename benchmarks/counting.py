"""Counting and training past 40 weights, in CPU seconds with the kernels loaded."""

import argparse
import itertools
import sys
import time

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from qbnn_ir.classical.counting import count_exactly
from qbnn_ir.classical.estimation import estimate
from qbnn_ir.classical.folding import fold
from qbnn_ir.support.tables import text_table

EXACT = [(14, 4, 1), (11, 5, 1), (9, 6, 1), (19, 3, 1)]  # 60 weights each
TRAINED = [(11, 4, 1), (15, 3, 1), (48, 1)]  # 48 weights each
CHECKED = [(10, 4, 1), (13, 3, 1), (7, 4, 1), (12, 2, 1), (26, 1), (4, 3, 3, 1), (7, 3, 1)]


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), round(time.process_time() - start, 2)


def exact_counts(seed):
    qbnn.count(dense_task((10, 4, 1), 100))  # loads the kernels
    rows = []
    for shape, offset in itertools.product(EXACT, range(2)):
        task = dense_task(shape, 200, seed=seed + offset)
        count, seconds = timed(qbnn.count, task)
        rows.append((task.name, count.marked, count.method, seconds, 1))
    print(text_table(("200 clean rows", "marked", "method", "s", "target"), rows), end="\n\n")


def large_estimate(seed):
    try:
        count, seconds = timed(qbnn.count, dense_task((21, 5, 1), 300, 30, seed))
    except qbnn.QbnnError as refusal:
        print(f"21-5-1, 300 rows, 30 wrong: {refusal}\n")
        return
    error = count.standard_error / count.marked
    print(f"21-5-1, 300 rows, 30 wrong: {count.marked:.3g} +-{error:.1%} in {seconds} s", end=" ")
    print("(target +-10% in 30 s)\n")


def calibration(wanted, seed):
    """Estimates of models that can also be counted exactly, as `count` would make them."""
    random, errors, refused, start = np.random.default_rng(seed), [], 0, time.process_time()
    for number in itertools.count():
        rows = int(random.integers(20, 51))
        shape, wrong = CHECKED[number % len(CHECKED)], int(random.integers(0, rows // 10 + 1))
        task = dense_task(shape, rows, wrong, seed + number)
        if not (exact := count_exactly(task, 0.3)):
            continue
        found = estimate(fold(task), seed + number)
        if found.doubt:
            refused += 1
            continue
        miss = abs(found.share - exact.marked / 2**task.network.weight_count) / found.share
        errors.append((miss, found.relative_error))
        print(f"{task.name}: {miss:.1%} out, +-{found.relative_error:.1%}", file=sys.stderr)
        if len(errors) == wanted:
            break
    misses, claimed = np.array(errors).T
    print(
        f"{np.sum(misses <= 3 * claimed)} of {wanted} estimates are within 3 standard errors of "
        f"the exact count (target 97 of 100); {refused} more were refused; the worst is "
        f"{misses.max():.0%} out; {time.process_time() - start:.0f} s\n"
    )


def training(seed):
    rows = []
    for shape in TRAINED:
        task = dense_task(shape, 120, seed=seed)
        result, seconds = timed(qbnn.train, task)
        grover, rival = (result.oracle_calls, result.cx), result.classical
        annealing = rival.evaluations, f"{rival.seconds:.2g}"
        rows.append((task.name, result.correct, result.found_by, seconds, 60, *grover, *annealing))
    costs = "oracle calls", "CX", "annealing's evaluations", "its s"
    print(text_table(("120 clean rows", "score", "found by", "s", "target", *costs), rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "exact", "estimate", "calibration", "training"
    parser.add_argument("--parts", nargs="*", default=parts, choices=parts)
    parser.add_argument("--estimates", type=int, default=100, help="how many to check")
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    if "exact" in arguments.parts:
        exact_counts(arguments.seed)
    if "estimate" in arguments.parts:
        large_estimate(arguments.seed)
    if "calibration" in arguments.parts:
        calibration(arguments.estimates, arguments.seed)
    if "training" in arguments.parts:
        training(arguments.seed)


if __name__ == "__main__":
    main()
