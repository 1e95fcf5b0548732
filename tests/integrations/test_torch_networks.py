import runpy

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from tests.models import EXAMPLES

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional


def sign(values):
    return torch.where(values >= 0, 1.0, -1.0)


class Apply(nn.Module):
    def __init__(self, function=sign):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Linear(nn.Linear):
    def forward(self, x):
        return functional.linear(x, sign(self.weight), self.bias)


class Conv(nn.Conv2d):
    def forward(self, x):
        scales = self.weight.abs().mean(dim=(1, 2, 3), keepdim=True)
        return self._conv_forward(x, sign(self.weight) * scales, self.bias)


class Conv1d(nn.Conv1d):
    def forward(self, x):
        return self._conv_forward(x, sign(self.weight), self.bias)


def norm(size, kind=nn.BatchNorm1d):
    """With negative scales, and units that always or never fire."""
    layer = kind(size)
    for tensor in layer.weight.data, layer.bias.data, layer.running_mean:
        tensor.normal_(0, 0.5)
    layer.weight.data[2:4], layer.bias.data[2:4] = 0, torch.tensor([1, -1])[: max(size - 2, 0)]
    layer.weight.data[:2] = torch.tensor([-1.3, 0.9])
    return layer


def norm2d(size):
    return norm(size, nn.BatchNorm2d)


def brevitas_convolution():
    layers, quant = pytest.importorskip("brevitas.nn"), pytest.importorskip("brevitas.quant")
    weights = {"weight_quant": quant.SignedBinaryWeightPerTensorConst}
    binary = {"act_quant": quant.SignedBinaryActPerTensorConst, "return_quant_tensor": True}
    return [
        layers.QuantIdentity(**binary),
        layers.QuantConv2d(2, 6, 3, padding=1, **weights),
        norm2d(6),
        layers.QuantIdentity(**binary),
        nn.MaxPool2d(2),
        nn.Flatten(),
        layers.QuantLinear(24, 3, bias=True, **weights),
    ]


MODULES = {
    "dense": (12, lambda: [
        Linear(12, 8), norm(8), nn.Hardtanh(), Apply(), nn.Dropout(), Linear(8, 3),
    ]),
    "ties": (7, lambda: [Linear(7, 6), Apply(), Linear(6, 4, bias=False), nn.LogSoftmax(1)]),
    "bits": (6, lambda: [Linear(6, 4, bias=False), Apply(), Linear(4, 5), norm(5), Apply()]),
    "logit": (5, lambda: [Linear(5, 5), Apply(torch.sign), Linear(5, 1), nn.Sigmoid()]),
    "zero and one": ((1, 3, 3), lambda: [
        Conv(1, 2, 2), Apply(lambda x: (x > 0).float()), Conv(2, 2, 2, padding=1), Apply(),
        nn.Flatten(), Linear(18, 2),
    ]),
    "padded": ((2, 5, 4), lambda: [
        Conv(2, 5, 3, padding=1), norm2d(5), Apply(),
        Conv(5, 2, (3, 2), stride=(2, 1), padding=(1, 0)), norm2d(2), Apply(),
        nn.Flatten(), Linear(18, 3),
    ]),
    "pooled first": ((1, 5, 5), lambda: [
        nn.ConstantPad2d(1, -1), Conv(1, 5, 2), nn.MaxPool2d(2), norm2d(5), Apply(),
        nn.Flatten(), Linear(45, 2),
    ]),
    "1-D": ((2, 6), lambda: [Conv1d(2, 2, 3, padding=1), Apply(), nn.Flatten(), Linear(12, 2)]),
    "brevitas": ((2, 4, 4), brevitas_convolution),
}  # fmt: skip


def make(kind):
    torch.manual_seed(1)
    shape, layers = MODULES[kind]
    return nn.Sequential(*layers()), shape


@pytest.mark.parametrize("train", [None, "every layer"])
@pytest.mark.parametrize("kind", MODULES)
def test_it_agrees_with_the_module_on_10000_rows(kind, train):
    module, shape = make(kind)
    products = (nn.Linear, nn.Conv1d, nn.Conv2d)
    train = train and [name for name, part in module.named_children() if isinstance(part, products)]
    network, weights = qbnn.import_network(module, shape, train=train, checks=200)
    assert module.training and not module[0]._forward_hooks

    rows = np.random.default_rng(5).integers(0, 2, (10_000, network.input_count), np.uint8)
    inputs = torch.tensor(2.0 * rows - 1).float().reshape(-1, *np.atleast_1d(shape))
    outputs = module.eval()(inputs).detach().numpy()
    said = reference.predict(network, np.array([list(weights)], np.uint8), rows)[0]
    if network.argmax:
        assert np.array_equal(said @ 2 ** np.arange(said.shape[1])[::-1], outputs.argmax(axis=1))
    else:
        assert np.array_equal(said, outputs > 0.5)
    assert len(np.unique(said, axis=0)) > 1


def test_only_the_last_layer_is_trainable_unless_others_are_named():
    module, shape = make("dense")
    assert len(qbnn.import_network(module, shape)[1]) == 8 * 3
    assert len(qbnn.import_network(module, shape, train="0")[1]) == 12 * 8
    with pytest.raises(qbnn.QbnnError, match="unknown layer '1'"):
        qbnn.import_network(module, shape, train="1")


class Skip(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = Linear(4, 4)

    def forward(self, x):
        return sign(self.inner(x) + 2 * x)


def image(*layers, outputs):
    return [nn.Unflatten(1, (1, 2, 2)), *layers, Apply(), nn.Flatten(), Linear(outputs, 2)]


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (lambda: [nn.Linear(4, 2)], "'0': a unit's weights are not all of one size"),
        (lambda: [Linear(4, 3), nn.ReLU(), Linear(3, 2)], r"'1' \(ReLU\), .* not binary"),
        (lambda: [Linear(4, 3, False), Apply(torch.sign), Linear(3, 2)], "can give 0"),
        (lambda: [Linear(4, 2), norm(2)], r"'1' \(BatchNorm1d\), .* different scales"),
        (lambda: [Linear(4, 3), Apply(lambda x: sign(x.abs() - 1))], "not a threshold"),
        (lambda: [Skip(), Linear(4, 2)], "'0.inner': .* the module differs on"),
        (lambda: [Linear(4, 4), nn.LayerNorm(4), Apply(), Linear(4, 2)], "LayerNorm.* differs on"),
        (lambda: [Apply(torch.neg), Linear(4, 2)], r"'0' \(Apply\) does more to the inputs"),
        (lambda: image(Conv(1, 2, 1), nn.AvgPool2d(2), outputs=2), "AvgPool2d.* change in number"),
        (lambda: image(Conv(1, 1, 2, padding=1, dilation=2), outputs=4), "dilated"),
        (lambda: [Linear(5, 2)], r"fails on inputs of shape \(4,\)"),
        (lambda: [Apply()], "no linear or convolution layer"),
    ],
)  # fmt: skip
def test_what_has_no_exact_form_is_refused_by_name(layers, message):
    torch.manual_seed(0)
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.import_network(nn.Sequential(*layers()), 4)


def test_a_tie_that_rounding_breaks_is_reported():
    torch.manual_seed(0)
    module = nn.Linear(40, 4, bias=False)
    module.weight.data = sign(module.weight.data) * 0.1
    with pytest.warns(UserWarning, match="rounding in the module breaks a tie"):
        qbnn.import_network(module, 40)


def test_the_example_retrains_a_last_layer():
    names = runpy.run_path(str(EXAMPLES / "retrain_last_layer.py"))
    assert names["after"].correct >= names["before"].correct and names["cost"].cx > 0
