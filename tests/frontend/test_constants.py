import numpy as np
import pytest

import qbnn_ir as qbnn


def test_a_constant_gives_sizes_angles_and_settings():
    model = qbnn.loads("""
        const n = 3
        const turn = pi / (n + 1)
        circuit c {
            qubits q[n]
            param w[n] = turn
            for i in 0:n { rx(w[i] + turn) q[i] }
            observe Z(q[n - 1])
        }
        network net {
            input x[n]
            hidden = dense(x, units=n)
            output y = neuron(hidden, threshold=n - 1)
        }
        dataset d { 011 -> 1 }
        train net on d { iterations = n }
    """)
    assert model.circuit().qubit_count == len(model.circuit().operations) == 3
    assert qbnn.starting_values(model.circuit())["w"] == pytest.approx(np.full(3, np.pi / 4))
    assert (model.task().network.weight_count, model.task().iterations) == (12, 3)


def test_const_is_still_a_name_wherever_it_was_one():
    model = qbnn.loads("""
        network const {
            input x[2]
            const = neuron(x)
            output const
        }
        circuit c {
            qubits q
            param const
            rx(const) q
            observe Z(q)
        }
        dataset const { 01 -> const }
        train const on const
    """)
    assert model.task().name == "const"


def test_a_name_in_a_block_hides_a_constant():
    model = qbnn.loads(
        "const x = 2\ncircuit c {\nqubits q[x]\ninput x\nrx(x) q\nobserve Z(q[0])\n}"
    )
    assert str(model.circuit().operations[1].angles[0]) == "x"


def test_search_is_a_setting_of_a_train_job():
    text = "network n {\ninput x[2]\noutput y = neuron(x)\n}\ndataset d { 01 -> 1 }\ntrain n on d"
    assert qbnn.loads(text).task().search is None
    assert qbnn.loads(text + " { search = staged }").task().search == "staged"
    with pytest.raises(qbnn.QbnnError, match="did you mean 'staged'"):
        qbnn.loads(text + " { search = stage }")


def test_samples_take_class_names_and_split_by_class():
    rows = qbnn.samples(np.arange(30.0), ["b", "a", "c"] * 10)
    assert rows.classes == ("a", "b", "c")
    assert rows.class_indices[:3].tolist() == [1, 0, 2]
    assert np.bincount(qbnn.split(rows)[1].class_indices).tolist() == [2, 2, 2]
    assert qbnn.samples([1, 2, 3], [10, 9, 10]).classified().classes == ("9", "10")
