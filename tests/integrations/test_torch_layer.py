import copy
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("seed", range(4))
def test_values_and_gradients_by_inputs_and_parameters(seed):
    circuit = random_circuit(seed)
    X, _, params = random_values(circuit, seed, rows=3)
    layer = qbnn.torch_layer(circuit, params, dtype=torch.float64)
    found = layer(torch.tensor(X)).detach()
    assert_allclose(found, expectations(circuit, X, params).squeeze(), atol=1e-12)

    def run(X, *tensors):
        return torch.func.functional_call(layer, dict(zip(params, tensors, strict=True)), X)

    tensors = [torch.tensor(values, requires_grad=True) for values in (X, *params.values())]
    assert torch.autograd.gradcheck(run, tensors)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_it_learns_behind_a_classical_layer(dtype):
    torch.manual_seed(0)
    model = qbnn.load(EXAMPLES / "iris_circuit.qbnn")
    rows = model.datasets["flowers"]
    X, y = (
        torch.tensor(rows.inputs - rows.inputs.mean(0), dtype=dtype),
        torch.tensor(rows.class_indices),
    )
    layer = qbnn.torch_layer(model).requires_grad_(False)  # so only the inputs' gradient teaches
    network = torch.nn.Sequential(torch.nn.Linear(4, 4), layer, torch.nn.Linear(3, 3)).to(dtype)
    torch.nn.init.normal_(network[0].weight, std=0.05)
    optimiser = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(150):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(X), y).backward()
        optimiser.step()
    assert network(X).dtype == network[0].weight.grad.dtype == dtype
    assert (network(X).argmax(1) == y).float().mean() > 0.93


def test_leading_axes_are_a_batch():
    layer = qbnn.torch_layer(random_circuit(1))
    X = torch.linspace(-1, 1, 24).reshape(3, 4, 2)
    assert layer(X).shape == (3, 4, 2)
    assert torch.equal(layer(X)[1, 2], layer(X[1, 2]))
    assert layer(X[:0]).shape == (0, 4, 2)
    with pytest.raises(qbnn.QbnnError, match=r"shape \(\.\.\., 2\), not \(3, 4\)"):
        layer(X[..., 0])


def test_copies_and_saved_state_give_the_same_values():
    model = small("param type, a; ry(a * x + type) q[0]; observe Z(q[0])")
    layer, other, X = qbnn.torch_layer(model), qbnn.torch_layer(model, seed=1), torch.ones(2, 1)
    assert list(layer.state_dict()) == ["type_", "a"]
    other.load_state_dict(layer.state_dict())
    torch.save(layer, buffer := io.BytesIO())
    loaded = torch.load(io.BytesIO(buffer.getvalue()), weights_only=False)
    for same in (other, copy.deepcopy(layer), loaded):
        assert torch.equal(same(X), layer(X))
    exported = qbnn.compile(model).expectation(X.numpy(), layer.export_params())
    assert_allclose(exported, layer(X).detach(), atol=1e-6)


def test_it_works_under_compile():
    layer = qbnn.torch_layer(random_circuit(1))
    network = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.Tanh(), layer)
    X = torch.linspace(-1, 1, 12).reshape(4, 3)
    eager, compiled = (
        torch.autograd.grad(run(X).sum(), list(network.parameters()))
        for run in (network, torch.compile(network, backend="eager"))
    )
    assert all(map(torch.equal, eager, compiled))


def test_what_has_no_gradient_is_an_error():
    layer = qbnn.torch_layer(small("param a; ry(a * arcsin(x)) q[0]; observe X(q[0])"))
    layer(torch.ones(1)).backward()
    with pytest.raises(qbnn.QbnnError, match="no finite slope at x = 1"):
        layer(torch.ones(1, requires_grad=True)).backward()
    with pytest.raises(qbnn.QbnnError, match="no second derivatives"):
        torch.autograd.grad(layer(torch.ones(1)), layer.a, create_graph=True)
    with pytest.raises(qbnn.QbnnError, match=r"outside \[-1, 1\]"):
        layer(np.array([2.0]))
