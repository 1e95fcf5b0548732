"""Completion, hover and definitions. In each text, `|` is the cursor."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qbnn_ir.editor import vocabulary
from qbnn_ir.editor.completion import suggestions
from qbnn_ir.editor.hover import description
from qbnn_ir.editor.outline import Outline
from tests.editor.test_formatter import TEXTS

MODEL = """\
const n = 3
network net {
    input px[n]
    first = neuron(px, threshold=trainable)
    hidden = dense(px, units=2)
    NETWORK
}
dataset rows { 011 -> 1 }
circuit wave {
    qubits q[2]
    input x
    param a
    for i in 0:2 {
        LOOP
    }
    CIRCUIT
}
TOP
"""


def at(place, typed):
    text = MODEL.replace(place, typed).replace("NETWORK", "output hidden")
    for unused in ("LOOP", "CIRCUIT", "TOP"):
        text = text.replace(unused, "")
    before = text[: text.index("|")].split("\n")
    return Outline.of(text.replace("|", ""), Path("m.qbnn")), len(before), len(before[-1]) + 1


@pytest.mark.parametrize(
    ("place", "typed", "offered", "not_offered"),
    [
        ("TOP", "|", "network dataset circuit train fit const", "input rx"),
        ("TOP", "tr|", "train", "rows"),
        ("TOP", "train |", "net", "wave rows"),
        ("TOP", "train net |", "on", "net rows"),
        ("TOP", "train net on r|", "rows", "net"),
        ("TOP", "train net on rows {\n |", "min_correct search", "steps name"),
        ("TOP", "train net on rows {\n search = |\n}", "plain staged", "counter"),
        ("TOP", "fit wave |", "to on", "wave"),
        ("TOP", "fit wave to sin(|) on [0, 1]", "x cos pi", "a q"),
        ("TOP", "fit wave to |", "x cos", "a"),
        ("TOP", "fit wave on rows { loss = | }", "mse cross_entropy", "plain"),
        ("TOP", "dataset d = |", "csv split", "neuron"),
        ("TOP", "dataset a, b = split(|", "rows test", "label"),
        ("TOP", 'dataset d = csv("f(.csv", |)', "label threshold", "units"),
        ("TOP", 'dataset d = csv("f.csv", threshold=|)', "median n", "trainable"),
        ("NETWORK", "|", "input output", "rx network"),
        ("NETWORK", "y = |", "neuron dense argmax", "csv"),
        ("NETWORK", "output |", "hidden", "q"),
        ("NETWORK", "y = dense(|", "px hidden units product", "kernel q x"),
        ("NETWORK", "y = dense(px,\n product=x|)", "xor xnor", "px"),
        ("NETWORK", "y = neuron(px, share=|)", "first", "xor"),
        ("NETWORK", "y = neuron(px[|])", "n", "units"),
        ("CIRCUIT", "|", "rx cx observe for", "output"),
        ("CIRCUIT", "rx(|", "x a n sin", "i px"),
        ("CIRCUIT", "rx(x) |", "q", "sin"),
        ("CIRCUIT", "observe 2 * |", "Z", "rx"),
        ("LOOP", "rx(a) q[|", "i", "px"),
        ("LOOP", "h q # |", "", "h q i"),
    ],
)
def test_completion_offers_what_fits(place, typed, offered, not_offered):
    words = {found.word for found in suggestions(*at(place, typed))}
    assert set(offered.split()) <= words
    assert words.isdisjoint(not_offered.split())


@pytest.mark.parametrize(
    ("place", "typed", "said"),
    [
        ("NETWORK", "output fi|rst", "`first`: weights 0 to 2, threshold bits 3 to 4"),
        ("NETWORK", "output |hidden[1]", "units=2)\n\n- `hidden[1]`: weights 8 to 10, threshold 2"),
        ("NETWORK", "output y| = neuron(hidden)", "`y`: weights 11 to 12"),
        ("NETWORK", "output y| = neuron(px, share=first)", "`y`: weights 0 to 2"),
        ("NETWORK", "output y| = argmax(px, units=2)", "`y, unit 1`: weights 14 to 16"),
        ("NETWORK", "output y = neuron(px, pro|duct=xnor)", "`product`: "),
        ("TOP", "train net on missing { min_|correct = 3 }", "`min_correct`: "),
        ("CIRCUIT", "cn|ot q[0], q[1]", "`cx`: a gate on 2 qubits"),
        ("CIRCUIT", "rx(n|) q", "const n = 3"),
    ],
)
def test_hover_explains(place, typed, said):
    assert said in description(*at(place, typed))


def test_every_setting_has_a_meaning():
    places = [(b, f) for b in ("network", "dataset") for f in vocabulary.functions(b)]
    every = {
        (*place, key): setting.meaning
        for place in [*places, ("dataset", ""), ("train", ""), ("fit", "")]
        for key, setting in vocabulary.settings(*place).items()
    }
    assert ("train", "", "min_correct") in every
    assert [place for place, meaning in every.items() if not meaning] == []


@pytest.mark.parametrize(
    ("place", "typed", "line"),
    [
        ("TOP", "train n|et on rows", 2),
        ("TOP", "train net on rows|", 8),
        ("TOP", "fit wave to -|x on [0, 1]", 11),
        ("TOP", "dataset a, b = split(r|ows)", 8),
        ("TOP", "train net on rows { n| = 1 }", None),
        ("NETWORK", "broken (\noutput y = neuron(px[|n - 1])", 1),
        ("LOOP", "h q[|i]", 13),
        ("CIRCUIT", "h q[|i]", None),
        ("CIRCUIT", "param n\nrx(|n) q", 16),
        ("CIRCUIT", "rx(p|x) q", None),
    ],
)
def test_a_name_leads_to_its_declaration(place, typed, line):
    outline, *where = at(place, typed)
    declared = outline.declaration_of(outline.path_to(*where))
    assert (declared and declared.name.line) == line


@settings(max_examples=80)
@given(st.sampled_from(TEXTS), st.randoms(use_true_random=True))
def test_half_written_text_is_answered_anywhere(text, random):
    cut = random.randrange(len(text))
    rest = random.choice(["", text[cut:], text[cut + random.randrange(30) :]])
    outline, before = Outline.of(text[:cut] + rest, Path("m.qbnn")), text[:cut].split("\n")
    place = len(before), len(before[-1]) + 1
    assert all(found.word.isidentifier() for found in suggestions(outline, *place))
    assert description(outline, *place) != ""
