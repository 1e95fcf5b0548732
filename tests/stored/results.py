"""What the files in a folder mean. It uses only what the first release offered.

Each folder beside this file holds files that one release wrote or accepted, and in `results.json`
what that release printed for `python results.py FOLDER`. They are never written again.
"""

import json
import sys
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn

WEIGHTS = {"const": "01101010010111001101001", "keep": "110010", "frozen": "10010110011"}


def results(folder):
    found = {}
    for file in ("networks", "frozen"):
        model = qbnn.load(folder / f"{file}.qbnn")
        for name, task in model.tasks.items():
            score = qbnn.evaluate(task, WEIGHTS[name])
            goals = [goal.minimum for goal in task.goals]
            found[name] = [score.correct, score.total, score.confusion["tp"], goals, task.method]
    for name, rows in qbnn.load(folder / "networks.qbnn").datasets.items():
        names = {bits: name for name, bits in rows.classes.items()}
        labels = " ".join(names[tuple(label)] for label in rows.labels[:12].tolist())
        found[f"dataset {name}"] = [_text(rows.inputs[:12]), labels, _text(rows.points[:12])]
    model = qbnn.load(folder / "circuits.qbnn")
    for name, fit in model.fits.items():
        found[name] = [_text(fit.target.inputs), _text(fit.target.targets)]
    inputs, params = model.fits["wave_on_points"].target.inputs, folder / "wave.json"
    found["expectations"] = qbnn.compile(model).expectation(inputs, params).tolist()
    return found


def _text(array):
    return " ".join(f"{value:g}" for value in np.ravel(array))


if __name__ == "__main__":
    print(json.dumps(results(Path(sys.argv[1])), indent=1))
