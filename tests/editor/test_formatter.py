import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Token

import qbnn_ir as qbnn
from qbnn_ir.editor.layout import laid_out
from qbnn_ir.frontend.expressions.syntax import Source, parse
from tests.models import EXAMPLES

TIDY = """\
# Every kind of line, with "quotes" and {braces} -> in a comment.
const n = 2 * -1^2 + 4 % 3

network in {
    input px[n, 2], on
    input = dense(px[:, 0], px[0:2:1, -1], units=2, threshold=[1, 2])  # a keyword as a name
    output y = neuron(input, weights="a  #b.npy")                      # aligned
}

dataset rows {
    classes = [a=0, "b  c"=1]
    # before a row
    01_1 0 -> "b # c" weight=2  # after one

    0.5,  -1 -> two  words
    else -> a
}
dataset one { 01 -> 1 }
dataset training, test = split(rows, test=20%)

circuit c {
    qubits q[2]
    param a[2] = [
        -1,  # first
        [2, --3],
    ]
    for i in :(n + 1) {
        rx(a[i]**-2 - (x + 1) / 2) q[i]
        for j in -1:n {}
    }
    evolve(x) (X(q[0]) + Z(q[1]))
    observe (
        -0.5
        + Z(q[0])
    )
    # last
}

train in on rows as job { min_correct = 90% }
fit c to (x + 1) on [-1, 1] {
    steps = 5
}
"""
TEXTS = [TIDY, *(laid_out(path.read_text("utf-8")) for path in sorted(EXAMPLES.glob("*.qbnn")))]
# The pieces that no space may enter: comments, rows, strings, numbers and words.
PIECES = re.compile(r'#.*|[^\s#{][^\n#{]*->(?:"[^"\n]*"|[^\n#}])*|"[^"]*"|[\w.]+%?|\*\*|\n|\S')


def meaning(node):
    if isinstance(node, Token) and node.type == "ROWS":
        rows = re.findall(r'^([^#\n]*?)->((?:"[^"\n]*"|[^#\n])*)', node, re.MULTILINE)
        return [(inputs.strip(), label.strip()) for inputs, label in rows]
    if node is None or isinstance(node, Token):
        return node and (node.type, str(node))
    return node.data, [meaning(child) for child in node.children]


def tree(text):
    return meaning(parse(Source.of(text, "m")))


def comments(text):
    return [piece.rstrip() for piece in PIECES.findall(text) if piece.startswith("#")]


def respaced(text, random, also_break_lines):
    out, brackets, previous = [], 0, ""
    for piece in PIECES.findall(text):
        must_part = re.match(r"\w", piece) and re.search(r"[\w%]$", previous)
        gaps = [" ", "\t", "   "] if must_part else ["", "", " ", "\t "]
        if also_break_lines and not previous.startswith("#"):
            if brackets and not previous.endswith("%"):
                gaps += ["\n", " # why\n\n"]
            elif piece == "\n":
                gaps += ["\n\n", "\n  #note \n"]
        out += [random.choice(gaps), piece]
        brackets += (piece in ("(", "[")) - (piece in (")", "]"))
        previous = piece
    return "".join(out)


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_formatted_text_stays_as_it_is(text):
    assert laid_out(text) == text


@settings(max_examples=60)
@given(st.sampled_from([TIDY] * len(TEXTS) + TEXTS), st.randoms(use_true_random=True))
def test_spacing_has_no_effect_on_the_result(text, random):
    assert laid_out(respaced(text, random, also_break_lines=False)) == text


@settings(max_examples=60)
@given(st.sampled_from([TIDY] * len(TEXTS) + TEXTS), st.randoms(use_true_random=True))
def test_formatting_keeps_meaning_and_comments_and_is_idempotent(text, random):
    messy = respaced(text, random, also_break_lines=True)
    formatted = laid_out(messy)
    assert tree(formatted) == tree(messy) == tree(text)
    assert comments(formatted) == comments(messy)
    assert laid_out(formatted) == formatted


def test_blank_lines_are_merged_and_leave_the_ends():
    assert laid_out("\n\ncircuit c {\n\n h q\n\n\n x q\n\n}\n\n\n") == (
        "circuit c {\n    h q\n\n    x q\n}\n"
    )
    assert laid_out(" \n") == ""
    assert laid_out("# only this") == "# only this\n"


def test_windows_line_ends_stay(tmp_path):
    (file := tmp_path / "m.qbnn").write_bytes(b"const n=1\r\nconst m=2\r\n")
    qbnn.fmt(file)
    assert file.read_bytes() == b"const n = 1\r\nconst m = 2\r\n"


def test_check_reports_and_writes_nothing(cli, tmp_path):
    (messy := tmp_path / "messy.qbnn").write_text("const n=1")
    (tidy := tmp_path / "tidy.qbnn").write_text("const n = 1\n")
    outcome = cli("fmt", tmp_path, "--check", "--json")
    assert (outcome.status, json.loads(outcome.out)["changed"]) == (1, [str(messy)])
    assert messy.read_text() == "const n=1"
    untouched = tidy.stat().st_ino
    assert cli("fmt", messy, tidy).status == 0
    assert (messy.read_text(), tidy.stat().st_ino) == ("const n = 1\n", untouched)
    assert cli("fmt", messy, "--check").status == 0


def test_a_syntax_error_leaves_every_file_as_it_was(cli, tmp_path):
    (messy := tmp_path / "a.qbnn").write_text("const n=1")
    (broken := tmp_path / "b.qbnn").write_text("\nnetwork n {")
    outcome = cli("fmt", messy, broken, tmp_path / "missing.qbnn")
    assert outcome.status == 2
    assert "b.qbnn:2:11: error" in outcome.err
    assert "missing.qbnn" in outcome.err
    assert (messy.read_text(), broken.read_text()) == ("const n=1", "\nnetwork n {")


def test_a_link_stays_a_link(tmp_path):
    (file := tmp_path / "m.qbnn").write_text("const n=1")
    (link := tmp_path / "link.qbnn").symlink_to(file)
    assert qbnn.fmt([link]).changed == (str(link),)
    assert link.is_symlink()
    assert file.read_text() == "const n = 1\n"
