"""Train a binary network in PyTorch, import it, and retrain its last layer by Grover search.

    python examples/retrain_last_layer.py

The images are the handwritten zeros and ones of digits.csv. digits.qbnn gives their source.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

import qbnn_ir as qbnn


def sign(values):
    """-1 or +1, with the gradient of the values clipped to that range."""
    clipped = values.clamp(-1, 1)
    return torch.where(values >= 0, 1.0, -1.0) + (clipped - clipped.detach())


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Conv2d(1, 2, kernel_size=3, bias=False)
        self.norm = nn.BatchNorm2d(2)
        self.scores = nn.Linear(8, 2, bias=False)

    def forward(self, images):
        sums = nn.functional.conv2d(images, sign(self.features.weight), stride=2, padding=1)
        bits = sign(self.norm(nn.functional.max_pool2d(sums, 2)))
        return nn.functional.linear(bits.flatten(1), sign(self.scores.weight))


table = np.loadtxt(Path(__file__).with_name("digits.csv"), int, delimiter=",", skiprows=1)
pixels, digits = table[:, :-1] >= 8, table[:, -1]
images = torch.tensor(2.0 * pixels - 1).float().view(-1, 1, 8, 8)

torch.manual_seed(0)
module = Reader()
optimiser = torch.optim.Adam(module.parameters(), lr=0.02)
for _ in range(30):
    optimiser.zero_grad()
    nn.functional.cross_entropy(module(images) / 4, torch.tensor(digits)).backward()
    optimiser.step()

network, weights = qbnn.import_network(module, (1, 8, 8))
rows = qbnn.dataset(pixels, digits)
before = qbnn.evaluate(network, weights, on=rows)
print(f"by gradient descent: {weights}, {before.correct} of {before.total} training rows")

after = qbnn.train(qbnn.task(network, rows))
print(f"by search:           {after.weights}, {after.correct} of {before.total}")

cost = qbnn.compile(qbnn.task(network, rows, min_correct=after.correct), search="staged").cost()
print(f"one search for that score: {cost.qubits} qubits, {cost.cx:,} CX")
