"""Held-out accuracy of circuits trained with default settings, beside logistic regression.

The data is scikit-learn's, unscaled, with 30% of each class held out. The circuit is
`CircuitClassifier`'s default. The peer is given standardised features.
"""

import argparse
import time

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qbnn_ir as qbnn
from qbnn_ir.support.tables import text_table

TARGETS = {"iris": 93, "wine": 93, "breast_cancer": 93, "digits": 80}  # percent, within 10 s


def measure(name, seeds):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs, seconds = [], [], []
    for seed in seeds:
        rows, unseen, labels, answers = train_test_split(
            X, y, test_size=0.3, random_state=seed, stratify=y
        )
        start = time.process_time()
        ours.append(qbnn.CircuitClassifier().fit(rows, labels).score(unseen, answers))
        seconds.append(time.process_time() - start)
        peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        theirs.append(peer.fit(rows, labels).score(unseen, answers))
    mean, worst, peer = (
        round(100 * float(v), 1) for v in (np.mean(ours), min(ours), np.mean(theirs))
    )
    return name, mean, worst, TARGETS[name], round(float(np.median(seconds)), 2), peer


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=20)
    seeds = range(100, 100 + parser.parse_args().splits)  # the defaults were chosen on 0 to 4
    header = "data", "mean %", "worst %", "target %", "CPU s", "logistic regression %"
    print(text_table(header, [measure(name, seeds) for name in TARGETS]))


if __name__ == "__main__":
    main()
