"""Any graph, placed in any way and ended on a sign, negates just the inputs where it is true."""

import itertools
from functools import reduce
from operator import xor
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from qbnn_ir.ir.nodes import Within, seq
from qbnn_ir.ir.walk import unroll
from qbnn_ir.logic.xag import Xag
from qbnn_ir.lower.arithmetic import lower_in_place
from qbnn_ir.synthesis.allocation import place
from qbnn_ir.synthesis.sign import end_on_a_sign
from tests.oracles import evolve_sparse

INPUTS = 4


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.booleans())
def test_random_graphs(seed, in_place, shallow, single):
    random, xag = Random(seed), Xag()
    bits = np.array(list(itertools.product((0, 1), repeat=INPUTS)))[:, ::-1].T
    nodes = [(1, np.ones(2**INPUTS, int)), *((xag.source(i), bits[i]) for i in range(INPUTS))]

    def some_sum():
        chosen = random.sample(nodes[-6:], random.randint(1, 4))
        return tuple(reduce(xor, parts) for parts in zip(*chosen, strict=True))

    for _ in range(random.randint(0, 9)):
        (left, left_values), (right, right_values) = some_sum(), some_sum()
        product = xag.and_(left, right), left_values & right_values
        nodes.append(product if random.random() < 0.6 else (xag.pin(left), left_values))
    form, values = some_sum()
    form = xag.pin(form) if single else form
    placed = place(xag, form, INPUTS, in_place=in_place, shallow=shallow)
    placed, sign = end_on_a_sign(placed, form, single)

    oracle = lower_in_place(Within(seq(*(node for _, node in placed.steps)), sign))
    states, amplitudes = evolve_sparse(unroll(oracle), range(2**INPUTS), np.ones(2**INPUTS))
    assert list(states) == list(range(2**INPUTS))
    assert np.allclose(amplitudes, 1 - 2 * values)
