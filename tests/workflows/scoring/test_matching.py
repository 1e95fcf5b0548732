"""Columns and classes match by name wherever both sides have names."""

import numpy as np
import pytest

import qbnn_ir as qbnn

TRAINING = "a,b,y\n0,0,0\n0,1,0\n1,0,1\n1,1,0\n"  # y is a and not b, which the weights 01 compute


@pytest.fixture
def model(tmp_path):
    def model(test=TRAINING, settings="", training=TRAINING, inputs="x[2]", own=""):
        (tmp_path / "training.csv").write_text(training)
        (tmp_path / "test.csv").write_text(test)
        return qbnn.loads(
            f"""network n {{ input {inputs}
                             output y = neuron({inputs.removesuffix("[2]")}) }}
            dataset training = csv("training.csv", {own})
            dataset test = csv("test.csv", {settings})
            train n on training""",
            folder=tmp_path,
        )

    return model


@pytest.mark.parametrize(
    ("test", "settings"),
    [
        ("b,a,y\n0,1,1\n1,0,0\n", ""),
        ("Y,B,A\n1,0,1\n0,1,0\n", ""),
        ("b,note,y,a\n0,odd,1,1\n1,even,0,0\n", ""),
        ("b,a,y\n0,1,1\n1,0,0\n", "columns=[b, a]"),
        ("b,a,truth\n0,1,1\n1,0,0\n", ""),
        ("q,p,y\n0,1,1\n1,0,0\n", "columns=[p, q]"),
        ("1,0,1\n0,1,0\n", ""),
        ("b,a,y\n3,200,1\n200,3,0\n", "threshold=128"),
    ],
)
def test_a_test_file_in_another_order(test, settings, model):
    assert qbnn.evaluate(model(test, settings), "01", on="test").accuracy == 1


def test_a_file_or_a_data_frame_that_the_model_does_not_declare(model, tmp_path):
    loaded = model("b,y,a\n0,1,1\n1,0,0\n")
    assert qbnn.evaluate(loaded, "01", on=tmp_path / "test.csv").accuracy == 1
    frame = pytest.importorskip("pandas").read_csv(tmp_path / "test.csv")
    assert qbnn.evaluate(loaded, "01", on=frame).accuracy == 1
    assert qbnn.evaluate(loaded, "01", on=qbnn.dataset(frame[["b", "a"]], frame.y)).accuracy == 1


def test_a_column_with_another_name_is_refused(model):
    with pytest.raises(qbnn.QbnnError, match="have a column 'a', and these do not"):
        qbnn.evaluate(model("b,c,y\n0,1,1\n"), "01", on="test")


def test_a_spare_column_is_not_taken_for_the_label(model):
    loaded = model("a,b,c\n1,0,0\n", training="a,b,c,y\n1,0,0,1\n", own="columns=[a, b]")
    with pytest.raises(qbnn.QbnnError, match="have no labels"):
        qbnn.evaluate(loaded, "01", on="test")


@pytest.mark.parametrize(
    ("inputs", "header", "weights"),
    [
        ("b, a", "a,b", "10"),
        ("other, a", "a,b", "10"),
        ("x[2]", "x_1,x_0", "10"),
        ("x[2]", "x1,x2", "01"),
    ],
)
def test_inputs_that_have_the_columns_names(inputs, header, weights, model):
    text = TRAINING.replace("a,b", header)
    loaded = model(text, training=text, inputs=inputs)
    for on in ("training", "test"):
        assert qbnn.evaluate(loaded, weights, on=on).accuracy == 1
    assert (
        qbnn.evaluate(loaded.networks["n"], weights, on=loaded.datasets["training"]).accuracy == 1
    )


def test_outputs_and_a_circuits_inputs_match_by_name_too(tmp_path):
    (tmp_path / "d.csv").write_text("a,b,u,v\n1,0,1,0\n")
    model = qbnn.loads(
        """network n { input x[2]
                       output v = neuron(x)
                       output u = neuron(x) }
        circuit c { qubits q[2]
                    input b, a
                    observe Z(q[0]), Z(q[1]) }
        dataset d = csv("d.csv", label=[u, v])
        train n on d
        fit c on d""",
        folder=tmp_path,
    )
    assert (
        model.task().dataset.labels.tolist() == model.fits["c"].target.inputs.tolist() == [[0, 1]]
    )


def test_a_test_file_gets_the_training_rows_medians_and_not_its_own(model):
    training = "a,b,y\n10,10,0\n10,30,0\n30,10,1\n30,30,0\n"
    for settings in ("", "threshold=median"):
        loaded = model("a,b,y\n21,19,1\n90,5,1\n", settings, training, own="threshold=median")
        assert loaded.datasets["test"].inputs.tolist() == [[1, 0], [1, 0]]


def test_the_arrays_of_one_file_stay_apart(tmp_path):
    np.savez(tmp_path / "d.npz", X=[[1, 0]], y=[1], X_test=[[0, 0], [0, 1]], y_test=[0, 1])
    model = qbnn.loads(
        """network n { input x[2]
                       output y = neuron(x) }
        dataset training = npz("d.npz", columns=X, label=y)
        dataset test = npz("d.npz", columns=X_test, label=y_test)
        train n on training""",
        folder=tmp_path,
    )
    assert qbnn.evaluate(model, "01", on="test").accuracy == 0.5


def test_words_are_no_targets_for_a_circuit_that_was_fitted_to_numbers():
    circuit = qbnn.loads("circuit c { qubits q\ninput x\nrx(x) q\nobserve Z(q) }").circuit()
    job = qbnn.fit_job(circuit, qbnn.samples([0.1, 0.2], [0.5, 0.6]))
    with pytest.raises(qbnn.QbnnError, match="'cat' is not a number"):
        qbnn.evaluate(job, params={}, on=qbnn.samples([0.1, 0.2], ["cat", "dog"]))


def test_a_network_with_several_jobs(tmp_path):
    (tmp_path / "ab.csv").write_text(TRAINING)
    (tmp_path / "ba.csv").write_text("b,a,y\n0,1,1\n1,0,0\n")
    text = """network n {{ input x[2]
                           output y = neuron(x) }}
        dataset one = csv("ab.csv")
        dataset two = csv("{}.csv")
        dataset test = csv("ba.csv")
        train n on one
        train n on two"""
    alike, unlike = (qbnn.loads(text.format(name), folder=tmp_path) for name in ("ab", "ba"))
    assert qbnn.evaluate(alike, "01", on="test").accuracy == 1
    with pytest.raises(qbnn.QbnnError, match="pick one with --on"):
        qbnn.evaluate(alike, "01")
    with pytest.raises(qbnn.QbnnError, match="pick one with --name: n_on_one, n_on_two"):
        qbnn.evaluate(unlike, "01", on="test")
    assert qbnn.evaluate(unlike, "10", on="one", name="n_on_two").accuracy == 1
