"""Files as people save them are read right, or refused with the cause."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qbnn_ir as qbnn
from qbnn_ir.frontend.reading import read_saved_text
from qbnn_ir.support import limits


@pytest.fixture
def read(tmp_path):
    """Real numbers are read as they stand, for a circuit."""

    def read(content, settings="", real=False):
        (tmp_path / "d.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        text = f'dataset d = csv("d.csv", {settings})' + "\ncircuit c { qubits q }" * real
        return qbnn.loads(text, folder=tmp_path).datasets["d"]

    return read


COMMON = "0,0,flat\n0,1,flat\n1,1,flat\n"


@pytest.mark.parametrize(
    ("text", "settings", "count"),
    [
        ("1,0,edge\n" + COMMON, "", 4),
        ("0,1,edge\n" + COMMON * 30 + "0,1,edge\n", "", 92),
        ("5.1,3.5,rare\n4.9,3.0,usual\n5.0,3.2,usual\n", "threshold=median", 3),
        ("Y,N,Y\nN,N,N\nY,Y,N\n", "", 3),
        ("a,b,y\ny,n,y\nn,n,n\n", "", 2),
        ("red,big,cat\nred,big,dog\nblue,small,cat\n", "one_hot=all", 3),
        ("colour,size,kind\nred,big,cat\nblue,small,dog\n", "one_hot=all", 2),
        ("Readings of May\n1,0,1\n0,1,0\n1,1,0\n", "", 3),
        ("2024\na,b,y\n1,0,1\n0,1,0\n", "", 2),
        ("0,1,label\n1,0,1\n0,1,0\n", "", 2),
        (",0,1\n0,1,0\n1,0,1\n2,0,1\n", "", 3),
        ("0,1,2\n0.5,0.25,1\n0.7,0.1,0\n", "threshold=median", 2),
        ("age,2019,2020,y\n30,1,0,1\n40,0,1,0\n", "threshold=median", 2),
        ("0,1\n1,0\n1,0\n", "header=true", 2),
        ("0,1\n1,0\n1,0\n", "header=false", 3),
    ],
)
def test_no_row_is_dropped_or_invented(text, settings, count, read):
    assert len(read(text, settings)) == count


@pytest.mark.parametrize("first", ["1,NA,1", "1,0,", "1,0", "1", "?,0,1", ",0,0"])
def test_a_first_row_with_a_missing_value_is_an_error(first, read):
    with pytest.raises(qbnn.QbnnError, match=r"row 1, column .*missing"):
        read(f"{first}\n0,0,1\n0,1,0\n1,1,0\n")


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,0\n1,1\n",
        "0,1,edge\n" + COMMON,
        "1,x,1\n0,0,1\n1,1,0\n",
        "2019,2020,kind\n" + COMMON,
        "0,1,2\n3,1,2\n0,2,1\n",
        "green,big,cat\nred,big,dog\nblue,small,cat\n",
    ],
)
def test_a_first_row_in_doubt_must_be_settled(text, read):
    with pytest.raises(qbnn.QbnnError, match=r"(?s)header or data.*header=true"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\ty\n1.234\t0,5\t1\n",
        "a;b;y\n1,234;0.5;1\n",
        "a|b|y\n1.234|0,5|1\n",
        'a,b,y\n1.234,"0,5",1\n',
        "a;y\n1.234;1\n987;0\n",
        "a\ty\n1,234\t1\n",
        "a;b;c;y\n1,234;0.5;0,5;1\n",
    ],
)
def test_an_ambiguous_number_is_refused_until_the_mark_is_stated(text, read):
    with pytest.raises(qbnn.QbnnError, match=r"'1[.,]234' is ambiguous"):
        read(text, real=True)
    values = {read(text, f'decimal="{mark}"', real=True).inputs[0, 0] for mark in ".,"}
    assert values == {1.234, 1234}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a;y\n1,234;1\n", 1.234),
        ("a;y\n1.234;1\n2.500;0\n", 1.234),
        ("a\tb\ty\n1,234\t0,5\t1\n", 1.234),
        ("a;b;y\n1.234;0.5;1\n", 1.234),
        ("a;y\n1.234,5;1\n", 1234.5),
        ('a,y\n"1,234,567",1\n', 1234567),
    ],
)
def test_numbers_that_have_one_reading(text, value, read):
    assert read(text, real=True).inputs[0, 0] == value


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "utf-8", "utf-8-sig"])
def test_usual_encodings_need_no_setting(encoding, read):
    rows = read("größe;prix €;y\n0;1;café\n1;0;thé\n".encode(encoding))
    assert (rows.schema.columns, list(rows.classes)) == (("größe", "prix €"), ["café", "thé"])


@given(st.text("01,;\n.-aZ éßñ€½°µΩж猫😀", min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    path.write_bytes(text.encode())
    assert read_saved_text(path, limits.DATA_BYTES) == text


def test_a_workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in (["Flowers"], [], ["width", "tall", "kind"], [1.234, True, 3], [2, False, 8]):
        book.active.append(row)
    for row in (["a", "y"], [1, 0], [None, 1]):
        (book["more"] if "more" in book else book.create_sheet("more")).append(row)
    book.save(tmp_path / "d.xlsx")
    for reader in ("xlsx", "csv"):
        text = f'dataset d = {reader}("d.xlsx", threshold=1.5, classes=[3, 8])'
        rows = qbnn.loads(text, folder=tmp_path).datasets["d"]
        assert (rows.inputs.tolist(), rows.labels.tolist()) == ([[0, 1], [1, 0]], [[0], [1]])
    with pytest.raises(qbnn.QbnnError, match="row 3, column 'a': the value is missing"):
        qbnn.loads('dataset d = xlsx("d.xlsx", sheet=more)', folder=tmp_path)


@pytest.mark.parametrize("name", ["id", "ID", "Unnamed: 0", "patient_id", "index"])
def test_a_column_that_names_the_rows_is_not_an_input(name, read):
    rows = read(f"{name},a,b,y\n0,Y,f,1\n1,N,t,0\n2,Y,t,0\n")
    assert rows.inputs.tolist() == [[1, 0], [0, 1], [1, 1]]


def test_the_advice_for_a_column_of_words_works(read):
    text = "name,a,y\nAnn,0,1\nBo,1,0\n"
    with pytest.raises(qbnn.QbnnError, match=r"ignore=\[\.\.\.\]"):
        read(text)
    assert read(text, "ignore=[name]").inputs.tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("none mild severe", ["mild", "none", "severe"]),
        ("yes no maybe", ["maybe", "no", "yes"]),
        ("Y N Y", ["N", "Y"]),
        ("Y Y Y", ["N", "Y"]),
    ],
)
def test_classes_that_look_like_something_else(labels, classes, read):
    rows = "".join(f"{i % 2},{i // 2},{label}\n" for i, label in enumerate(labels.split()))
    assert list(read("a,b,kind\n" + rows).classes) == classes


def test_none_among_bits_or_in_python_is_a_missing_label(read):
    with pytest.raises(qbnn.QbnnError, match="missing"):
        read("a,y\n0,1\n1,None\n")
    with pytest.raises(qbnn.QbnnError, match="missing"):
        qbnn.dataset([0, 1], ["cat", None])


@pytest.mark.parametrize(
    "threshold", ["40", "0", "[age=40, smoker=40]", "median", "thermometer(1)"]
)
def test_a_column_of_bits_stays_as_it_is(threshold, read):
    rows = read("age,smoker,y\n-30,1,1\n50,0,0\n60,0,0\n", f"threshold={threshold}")
    assert rows.inputs[:, 1].tolist() == [1, 0, 0]


def test_a_flattened_column_of_an_array_is_named():
    with pytest.warns(UserWarning, match=r"same bit in 'inputs\[0\]' \(1 to 3\)"):
        qbnn.dataset(np.array([[1, 0], [3, 1]]), [0, 1], threshold=0.5)
