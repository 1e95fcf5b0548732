"""A loss and its gradient, beside PennyLane and tensorcircuit-ng, both compiled by JAX.

Needs `pip install jax pennylane tensorcircuit-ng`. All three work in double precision on the same
256 rows, and must agree before they are timed, in CPU seconds. Compile time is left out.

A layer is `rx(a x + b)` and `rz ry rz` on each qubit, then a ring of `cz`. The observable is the
mean of Z over all qubits, so that no qubit is outside the light cone.
"""

import argparse
import statistics

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import tensorcircuit as tc

import qbnn_ir as qbnn
from benchmarks.cpu_time import cpu_seconds, milliseconds
from qbnn_ir.support.tables import text_table

LAYERS = {1: 6, 4: 4, 8: 4, 12: 3}  # by qubits
ROWS = 256
LEAST_RATIO, LEAST_MEAN_RATIO = 10, 20

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # quicker for small circuits
tc.set_backend("jax")
tc.set_dtype("complex128")


def ring(qubits):
    return [(q, (q + 1) % qubits) for q in range(qubits if qubits > 2 else qubits - 1)]


def ours(qubits, layers):
    entanglers = "\n".join(f"cz q[{a}], q[{b}]" for a, b in ring(qubits))
    model = qbnn.loads(f"""
        circuit layered {{
            qubits q[{qubits}]
            input x
            param a[{layers}, {qubits}], b[{layers}, {qubits}], theta[{layers}, {qubits}, 3]
            for l in 0:{layers} {{
                for i in 0:{qubits} {{
                    rx(a[l, i] * x + b[l, i]) q[i]
                    rz(theta[l, i, 0]) q[i]
                    ry(theta[l, i, 1]) q[i]
                    rz(theta[l, i, 2]) q[i]
                }}
                {entanglers}
            }}
            observe ({" + ".join(f"Z(q[{q}])" for q in range(qubits))}) / {qubits}
        }}
    """)
    return qbnn.compile(model).loss_and_gradient


def apply_layers(x, params, rx, ry, rz, cz):
    a, b, theta = params["a"], params["b"], params["theta"]
    layers, qubits = a.shape
    for layer in range(layers):
        for q in range(qubits):
            rx(a[layer, q] * x + b[layer, q], q)
            for rotate, angle in zip((rz, ry, rz), theta[layer, q], strict=True):
                rotate(angle, q)
        for pair in ring(qubits):
            cz(pair)


def pennylane(qubits):
    @qml.qnode(qml.device("default.qubit", wires=qubits), interface="jax", diff_method="backprop")
    def model(x, params):
        apply_layers(x, params, qml.RX, qml.RY, qml.RZ, qml.CZ)
        return qml.probs(range(qubits))

    return model


def tensorcircuit(qubits):
    def model(x, params):
        circuit = tc.Circuit(qubits)

        def rotation(name):
            return lambda angle, q: getattr(circuit, name)(q, theta=angle)

        apply_layers(x, params, *map(rotation, ("rx", "ry", "rz")), lambda pair: circuit.cz(*pair))
        state = circuit.state()
        return state.real**2 + state.imag**2

    return model


def compiled(probabilities, qubits, *arguments):
    """The observable is diagonal, so the peers need only one product with the probabilities."""
    diagonal = 1 - 2 * np.bitwise_count(np.arange(2**qubits)) / qubits

    def loss(X, y, params):
        values = jax.vmap(probabilities, (0, None))(X[:, 0], params) @ diagonal
        return jnp.mean((values - y) ** 2)

    function = jax.jit(jax.value_and_grad(loss, argnums=2))
    on_device = jax.device_put(arguments)
    return lambda: jax.block_until_ready(function(*on_device))


def measure(qubits):
    random, layers = np.random.default_rng(qubits), LAYERS[qubits]
    shapes = {"a": (layers, qubits), "b": (layers, qubits), "theta": (layers, qubits, 3)}
    params = {name: random.normal(size=shape) for name, shape in shapes.items()}
    X, y = random.uniform(-1, 1, (ROWS, 1)), random.uniform(-1, 1, ROWS)
    loss_and_gradient = ours(qubits, layers)
    loss, gradient = loss_and_gradient(X, y, params)
    seconds = [cpu_seconds(lambda: loss_and_gradient(X, y, params))]
    for peer in (pennylane, tensorcircuit):
        call = compiled(peer(qubits), qubits, X, y, params)
        their_loss, their_gradient = call()
        np.testing.assert_allclose(their_loss, loss, atol=1e-10)
        for name, slopes in gradient.items():
            np.testing.assert_allclose(their_gradient[name], slopes, atol=1e-10)
        seconds.append(cpu_seconds(call))
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--qubits", type=int, nargs="+", choices=LAYERS, default=list(LAYERS))
    rows, ratios = [], []
    for qubits in parser.parse_args().qubits:
        own, *peers = measure(qubits)
        ratios.append(min(peers) / own)
        times = map(milliseconds, (own, *peers))
        rows.append((qubits, LAYERS[qubits], *times, round(ratios[-1], 1), LEAST_RATIO))
    header = "qubits", "layers", "qbnn ms", "PennyLane ms", "tensorcircuit ms", "ratio", "target"
    print(text_table(header, rows))
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}, target {LEAST_MEAN_RATIO}")


if __name__ == "__main__":
    main()
