"""Redraw the paper's figures in docs/figures/, and rewrite the tables of docs/paper.md."""

import os
import platform
import re
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import qbnn_ir as qbnn
from benchmarks.paper_figures import Points, confusion_figure, histogram_figure, sweep_figure
from benchmarks.paper_sweeps import DESIGNS, SWEEPS, Point, measure
from qbnn_ir.report.plots import Picture, saved
from qbnn_ir.support.files import write_atomically
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.support.tables import csv_table, markdown_table
from qbnn_ir.workflows.grover.run import SearchResult

ROOT = Path(__file__).parent.parent
DEPTH_FIGURES = {"11": "nodes", "12": "layers", "13": "rows", "15": "bits", "16": "threshold"}
# The paper's Tables III and IV: width, depth and simulation time of its three designs.
PRINTED = {
    "edge2x2": [(28, 41_714, "13:23:50"), (28, 6_770, "2:46:39"), (28, 1_620, "1:22:05")],
    "edge3x3": [(32, 41_702, "~10 days"), (32, 6_758, "~48 hours"), (32, 1_608, "22:02:49")],
}


def measure_sweeps() -> Points:
    keys = [(name, d, v) for name, sweep in SWEEPS.items() for d in DESIGNS for v in sweep.values]
    texts = [SWEEPS[name].model(value) for name, _, value in keys]
    points = {}
    with ProcessPoolExecutor() as pool, progress_bar("compiling", len(keys)) as bar:
        for key, point in zip(keys, pool.map(measure, texts, [k[1] for k in keys]), strict=True):
            points[key] = point
            bar.update()
    return points


def sweep_figures(points: Points) -> dict[str, Picture]:
    return {
        "10": sweep_figure(points, ("nodes", "qubits"), ("layers", "qubits")),
        "14": sweep_figure(points, ("least bits", "qubits")),
    } | {
        number: sweep_figure(points, (sweep, "steps"), (sweep, "depth"))
        for number, sweep in DEPTH_FIGURES.items()
    }


def ratio_table(points: Points) -> str:
    """The depth of each design at the points that the paper's text quotes."""
    quoted = {
        ("nodes", 19): "4-19-1 (paper: over 13M, 2M, 422K)",
        ("layers", 5): "five layers (paper: about 30, 5, 1 times 25.5K)",
        ("rows", 16): "4-4-3-1 (paper: about 30 : 5 : 1)",
    }
    rows = [
        [label if quantity == "steps" else "", quantity]
        + [getattr(points[sweep, design, value], quantity) for design in DESIGNS]
        for (sweep, value), label in quoted.items()
        for quantity in ("steps", "depth")
    ]
    return markdown_table(["Network", "Counted as", *DESIGNS], rows)


def edge_case(name: str) -> tuple[str, dict[str, SearchResult]]:
    """The case's table, and each design's whole search."""
    text = (ROOT / "examples" / f"{name}.qbnn").read_text()
    rows, runs = [], {}
    for design, printed in zip(DESIGNS, [*PRINTED[name], (None,) * 3], strict=True):
        point = measure(text, design)
        times = []
        for _ in range(2):  # the first run may also load the simulator
            start = time.perf_counter()
            runs[design] = qbnn.compile(qbnn.loads(text), **DESIGNS[design]).run()
            times.append(time.perf_counter() - start)
        success, seconds = round(runs[design].success_probability, 6), float(f"{min(times):.2g}")
        rows.append(
            [design, *printed, point.qubits, point.steps, point.depth, point.cx, success, seconds]
        )
    header = ["Design", "Paper's width", "Paper's depth", "Paper's time"]
    header += ["Width", "Steps", "Depth", "CX", "Success", "Seconds"]
    return markdown_table(header, rows), runs


def with_tables(page: str, tables: dict[str, str]) -> str:
    """Replace what stands between each `<!-- NAME -->` and the next `<!-- end -->`."""
    return re.sub(
        r"<!-- (?!end)(\w+) -->.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n\n{tables[found[1]]}\n\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )


def main(docs: Path) -> None:
    points = measure_sweeps()
    figures = sweep_figures(points)
    tables = {"ratios": ratio_table(points)}
    for number, name in ("19", "edge2x2"), ("22", "edge3x3"):
        tables[name], runs = edge_case(name)
        figures[number] = histogram_figure(runs, len(runs["qbnn"].solutions[0].weights))
    model = qbnn.load(ROOT / "examples" / "edge3x3.qbnn")
    figures["23"] = confusion_figure(qbnn.evaluate(model, "0" * 12, on="every_patch").confusion)
    tables["machine"] = f"Timed on {os.cpu_count()} {platform.machine()} cores."

    folder = docs / "figures"
    folder.mkdir(parents=True, exist_ok=True)
    for number, figure in figures.items():
        saved(figure, folder / f"figure-{number}.svg")
    rows = [[*key, *point] for key, point in points.items()]
    header = ["sweep", "design", "value", *Point._fields]
    write_atomically(folder / "points.csv", csv_table(header, rows).replace("\r", ""))
    page = (ROOT / "docs" / "paper.md").read_text(encoding="utf-8")
    write_atomically(docs / "paper.md", with_tables(page, tables))
    print(*(f"{name}\n{table}" for name, table in tables.items()), sep="\n\n")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder to write to")
    main(parser.parse_args().docs)
