"""Held-out accuracy of searched networks, from a CSV file and a model file, beside a usual method.

python -m benchmarks.accuracy [DATA...] [--quick] [--first-seed N]

Iris is E. Anderson's and R. A. Fisher's, and wine is M. Forina's and colleagues', both as
scikit-learn ships them. MONK-3 is generated from the rule of S. Thrun and colleagues.
"""

import argparse
import csv
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import qbnn_ir as qbnn
from qbnn_ir.support.tables import text_table

MEASURED = """network net {{
    input x[8]
    output kind = argmax(x, units=3, product=xnor)
}}
dataset rows = csv("rows.csv", label="kind", threshold=thermometer(2), best=8)
dataset training, test = split(rows, test=30%, seed={seed})
train net on training
"""
MONK = """network net {
    input x[17]
    output kind = neuron(x, product=xnor, threshold=trainable)
}
dataset training = csv("training.csv", label="kind", one_hot=all)
dataset test = csv("test.csv")
train net on training
"""


def write_csv(path, names, inputs, labels):
    with path.open("w", newline="") as file:
        rows = ([*row, label] for row, label in zip(inputs.tolist(), labels, strict=True))
        csv.writer(file).writerows([[*names, "kind"], *rows])


def measured(load):
    def case(folder, seed):
        data = load()
        write_csv(
            folder / "rows.csv", data.feature_names, data.data, data.target_names[data.target]
        )
        # The same seed holds out the same rows, here with their measurements as they are.
        parts = qbnn.split(
            qbnn.samples(data.data, data.target_names[data.target]), test=0.3, seed=seed
        )
        rows = [(part.inputs, part.class_indices) for part in parts]
        return MEASURED.format(seed=seed), StandardScaler(), *rows

    return case


def monk3(folder, seed):
    """As in the original: 122 of the 432 robots, 6 of them mislabelled."""
    robots = np.array(list(product(*(range(1, size + 1) for size in (3, 3, 2, 3, 4, 2)))))
    _, a2, _, a4, a5, _ = robots.T
    labels = (((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3))).astype(int)
    order = np.random.default_rng(seed).permutation(len(robots))
    # Unlike the original, the test leaves out the robots that were trained on.
    seen, held = order[:122], order[122:]
    training, test = (
        (robots[seen], labels[seen] ^ (np.arange(122) < 6)),
        (robots[held], labels[held]),
    )
    for name, rows in (("training", training), ("test", test)):
        write_csv(folder / f"{name}.csv", [f"a{i}" for i in range(1, 7)], *rows)
    return MONK, OneHotEncoder(), training, test


def logistic_regression(encoder, training, test):
    """On the columns as they are, with its penalty chosen by cross-validation."""
    model = make_pipeline(encoder, LogisticRegression(max_iter=1000))
    search = GridSearchCV(model, {"logisticregression__C": np.logspace(-2, 3, 6)})
    return search.fit(*training).score(*test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["iris", "wine", "MONK-3"])
    parser.add_argument("--quick", action="store_true", help="one split of each")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + (1 if arguments.quick else 5))
    cases = {
        "iris": (measured(load_iris), 0.9),
        "wine": (measured(load_wine), 0.9),
        "MONK-3": (monk3, 0.95),
    }
    table = []
    for name in arguments.data:
        case, target = cases[name]
        ours, theirs, seconds = [], [], 0.0
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                text, *peer = case(Path(folder), seed)
                start = time.process_time()
                model = qbnn.loads(text, folder=folder)
                # A staged search finds as good a string, but takes longer to simulate.
                ours.append(qbnn.train(model, test="test", search="plain", seed=seed).test.accuracy)
                seconds += time.process_time() - start
            theirs.append(logistic_regression(*peer))
        rates = (f"{rate:.1%}" for rate in (np.mean(ours), min(ours), target, np.mean(theirs)))
        weights = model.task().network.weight_count
        table.append([name, weights, *rates, round(seconds / len(seeds), 1)])
    header = ["data", "weights", "mean", "least", "target", "logistic regression", "CPU s a split"]
    print(text_table(header, table))


if __name__ == "__main__":
    main()
