"""Files from earlier releases open whole, and give the results that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest

import qbnn_ir as qbnn
from tests.stored.results import WEIGHTS, results

each_release = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("release_*")))


@each_release
def test_models_and_parameters(folder):
    then, now = json.loads((folder / "results.json").read_text()), results(folder)
    assert np.allclose(now.pop("expectations"), then.pop("expectations"), rtol=0, atol=1e-12)
    assert now == then


@each_release
@pytest.mark.parametrize("job", ["const", "keep"])
def test_exported_weights(folder, job):
    task, saved = qbnn.load(folder / "networks.qbnn").task(job), folder / f"{job}.npz"
    assert qbnn.evaluate(task, saved).weights == WEIGHTS[job]
    arrays = qbnn.export_weights(task, WEIGHTS[job])
    assert all(np.array_equal(arrays[name], array) for name, array in np.load(saved).items())
