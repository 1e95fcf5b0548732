from benchmarks.paper import with_tables
from benchmarks.paper_sweeps import DESIGNS, SWEEPS, measure


def test_the_widest_network_has_the_papers_width_and_is_counted_without_unrolling():
    point = measure(SWEEPS["nodes"].model(20), "Register counting")
    assert point.qubits == 208
    assert point.cx > 10**9 and point.depth_exact


def test_the_designs_have_the_papers_ratios():
    text = SWEEPS["rows"].model(16)
    qpe, improved, counting = (measure(text, design).steps for design in list(DESIGNS)[:3])
    assert 6 < qpe / improved < 6.3
    assert 25 < qpe / counting < 32


def test_tables_are_replaced_in_place():
    page = with_tables("a\n<!-- t -->\nold\n<!-- end -->\nb", {"t": r"new \1"})
    assert page == "a\n<!-- t -->\n\nnew \\1\n\n<!-- end -->\nb"
