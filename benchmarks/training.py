"""How often `train` finds a best string, and how its oracle calls grow beside annealing's."""

import argparse
import time
from dataclasses import replace

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import dense_task, reference_case
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text
from qbnn_ir.support.tables import text_table

WIDTHS = (8, 10, 12, 14, 16, 18)


def noisy(task, flips):
    labels = task.dataset.labels.copy()
    labels[np.random.default_rng(0).choice(len(labels), flips, replace=False)] ^= 1
    return replace(task, dataset=replace(task.dataset, labels=labels))


def reliability_row(name, task, runs):
    """Judged by scoring every string with the reference evaluator."""
    best = reference.scores(task, every_string(task.network.weight_count)).max()
    start = time.process_time()
    results = [qbnn.train(task, seed=seed) for seed in range(runs)]
    seconds = (time.process_time() - start) / runs
    found = reference.scores(task, from_text(result.weights for result in results))
    score, hits = f"{best} of {task.dataset.total}", int(np.sum(found == best))
    return name, score, hits, runs - runs // 100, *mean_calls(results), round(seconds, 2)


def mean_calls(results):
    pairs = [
        (result.oracle_calls, result.calls_to_find, result.classical.evaluations)
        for result in results
    ]
    return np.mean(pairs, axis=0).round().astype(int).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30, help="seeded runs of each case")
    runs = parser.parse_args().runs

    cases = {
        "edge2x2": reference_case("edge2x2"),
        "edge3x3": reference_case("edge3x3"),
        "edge2x2, 3 labels flipped": noisy(reference_case("edge2x2"), 3),
        "perceptron16, 4 labels flipped": noisy(reference_case("perceptron16"), 4),
    }
    header = (
        "case",
        "best score",
        "found",
        "target",
        "oracle calls",
        "to find it",
        "annealing",
        "s a run",
    )
    print(text_table(header, [reliability_row(*case, runs) for case in cases.items()]), end="\n\n")

    rows = []
    for width in WIDTHS:
        task = noisy(dense_task((width, 1), rows=3 * width), 3)
        results = [qbnn.train(task, seed=seed, search="plain") for seed in range(max(runs // 6, 1))]
        rows.append((width, *mean_calls(results)))
    print(text_table(("weights", "oracle calls", "to find it", "annealing"), rows))
    ours, _, classical = np.polyfit(WIDTHS, np.log2(np.array(rows)[:, 1:]), 1)[0]
    print(f"plain calls grow as N^{ours:.2f} (target 0.5); annealing's as N^{classical:.2f}")


if __name__ == "__main__":
    main()
