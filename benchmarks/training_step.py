"""One training step of a linear layer, a circuit and a softmax, beside PennyLane.

The circuit is PennyLane's AngleEmbedding and StronglyEntanglingLayers, with Z on each qubit as the
score of a class. A step is the cross-entropy, its gradient by every weight, and an update. The
gradients must agree to 1e-9 in double precision before anything is timed.

PennyLane is timed in each of its quick settings, and the best counts. Compile time is left out.
"Bare" is the same step with no circuit in it, which no simulator can beat.
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import torch

import qbnn_ir as qbnn
from benchmarks.cpu_time import cpu_seconds, milliseconds
from qbnn_ir.support.tables import text_table

FEATURES, RATE = 16, 0.01
TARGETS = {"jax": 10, "torch": 20}  # on 4 to 12 qubits; on one, never slower


def circuit(qubits, layers):
    builder = qbnn.CircuitBuilder("strongly_entangling")
    q, x = builder.qubits("q", qubits), builder.input("x", qubits)
    theta = builder.param("theta", layers, qubits, 3)
    for i in range(qubits):
        builder.gate("rx", q[i], angle=x[i])
    for layer in range(layers):
        for i in range(qubits):
            for name, angle in zip(("rz", "ry", "rz"), theta[layer, i], strict=True):
                builder.gate(name, q[i], angle=angle)
        for i in range(qubits if qubits > 1 else 0):
            builder.gate("cx", q[i], q[(i + layer % (qubits - 1) + 1) % qubits])
    for i in range(qubits):
        builder.observe(builder.pauli("Z", q[i]))
    return builder.build()


def qnode(qubits, device, by_probabilities, **settings):
    """One product with the probabilities is often quicker than an expectation for each qubit."""

    @qml.qnode(qml.device(device, wires=qubits), **settings)
    def node(inputs, theta):
        qml.AngleEmbedding(inputs, range(qubits))
        qml.StronglyEntanglingLayers(theta, range(qubits))
        if by_probabilities:
            return qml.probs(range(qubits))
        return [qml.expval(qml.Z(i)) for i in range(qubits)]

    return node


def signs(qubits):
    return 1.0 - 2 * (np.arange(2**qubits)[:, None] >> np.arange(qubits)[::-1] & 1)


def jax_step(scores, weights, X, y, dtype):
    """A call that takes a step, and the gradient at the start."""

    def loss(weights, X, y):
        found = scores(X @ weights["w"] + weights["b"], weights["theta"]).reshape(len(X), -1)
        logs = jax.nn.log_softmax(jnp.hstack([found, jnp.zeros((len(X), 1), dtype)]))
        return -jnp.mean(jnp.take_along_axis(logs, y[:, None], 1))

    @jax.jit
    def step(weights, X, y):
        gradient = jax.grad(loss)(weights, X, y)
        return jax.tree.map(lambda w, g: w - RATE * g, weights, gradient)

    arguments = *jax.tree.map(lambda a: jnp.asarray(a, dtype), (weights, X)), jnp.asarray(y)
    stepped = step(*arguments)
    gradient = {name: (weights[name] - np.asarray(stepped[name])) / RATE for name in weights}
    return lambda: jax.block_until_ready(step(*arguments)), gradient


def torch_step(scores, weights, X, y, dtype):
    tensors = {n: torch.tensor(w, dtype=dtype, requires_grad=True) for n, w in weights.items()}
    X, y = torch.tensor(X, dtype=dtype), torch.tensor(y)
    if isinstance(scores, torch.nn.Module):
        layer = scores.to(dtype)
        tensors["theta"], scores = layer.theta, lambda inputs, _: layer(inputs)
    optimiser = torch.optim.SGD(tensors.values(), RATE)

    def step():
        optimiser.zero_grad()
        found = scores(torch.addmm(tensors["b"], X, tensors["w"]), tensors["theta"])
        padded = torch.nn.functional.pad(found.reshape(len(X), -1), (0, 1))
        torch.nn.functional.cross_entropy(padded, y).backward()
        optimiser.step()

    step()
    return step, {name: tensor.grad.numpy().copy() for name, tensor in tensors.items()}


def jax_contestants(model, weights, qubits):
    ours = qbnn.jax_function(model)
    by_probabilities, by_values = (
        qnode(qubits, "default.qubit", p, interface="jax") for p in (1, 0)
    )
    return {
        "qbnn": lambda x, theta: ours(x, {"theta": theta}),
        "probs": lambda x, theta: by_probabilities(x, theta) @ signs(qubits),
        "probs, vmap": lambda x, t: jax.vmap(by_probabilities, (0, None))(x, t) @ signs(qubits),
        "expval": lambda x, theta: jnp.stack(by_values(x, theta), -1),
    }


def torch_contestants(model, weights, qubits):
    by_probabilities, by_values = (qnode(qubits, "default.qubit", p) for p in (1, 0))
    lightning = qnode(qubits, "lightning.qubit", False, diff_method="adjoint", device_vjp=True)
    table = torch.tensor(signs(qubits))
    return {
        "qbnn": qbnn.torch_layer(model, {"theta": weights["theta"]}, dtype=torch.float64),
        "probs": lambda x, theta: by_probabilities(x, theta).double() @ table,
        "expval": lambda x, theta: torch.stack(by_values(x, theta), -1),
        "lightning": lambda x, theta: torch.stack(lightning(x, theta), -1),
    }


def measure(framework, qubits, layers, rows, is_double):
    random = np.random.default_rng(qubits)
    shapes = {"w": (FEATURES, qubits), "b": qubits, "theta": (layers, qubits, 3)}
    weights = {name: random.normal(size=shape) for name, shape in shapes.items()}
    X, y = random.normal(size=(rows, FEATURES)) / 4, random.integers(qubits + 1, size=rows)
    library, contestants, make_step = {
        "jax": (jnp, jax_contestants, jax_step),
        "torch": (torch, torch_contestants, torch_step),
    }[framework]
    dtype, seconds, gradients = library.float64 if is_double else library.float32, {}, {}
    for name, scores in contestants(circuit(qubits, layers), weights, qubits).items():
        step, gradients[name] = make_step(scores, weights, X, y, dtype)
        for key, ours in gradients["qbnn"].items():
            tolerance = 1e-9 if is_double else 1e-3
            np.testing.assert_allclose(gradients[name][key], ours, 0, tolerance, err_msg=name)
        seconds[name] = cpu_seconds(step)
    bare = make_step(lambda x, theta: x * theta.sum(), weights, X, y, dtype)[0]
    own = seconds.pop("qbnn")
    best = min(seconds, key=seconds.get)
    target = TARGETS[framework] if qubits > 1 else 1
    times = map(milliseconds, (cpu_seconds(bare), own, seconds[best]))
    return framework, qubits, *times, best, round(seconds[best] / own, 1), target


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--qubits", type=int, nargs="+", default=[1, 4, 8, 12])
    parser.add_argument("--frameworks", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--rows", type=int, default=64)
    parser.add_argument("--single", action="store_true", help="float32 in place of float64")
    given = parser.parse_args()
    jax.config.update("jax_enable_x64", not given.single)
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # quicker for both sides
    torch.set_default_dtype(torch.float32 if given.single else torch.float64)
    rows = [
        measure(framework, qubits, given.layers, given.rows, not given.single)
        for framework in given.frameworks
        for qubits in given.qubits
    ]
    header = (
        "framework",
        "qubits",
        "bare ms",
        "qbnn ms",
        "PennyLane ms",
        "its best",
        "ratio",
        "target",
    )
    print(text_table(header, rows))


if __name__ == "__main__":
    main()
