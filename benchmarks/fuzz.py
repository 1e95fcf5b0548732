"""Coverage-guided fuzzing of the parser and the checker. Needs `pip install atheris`.

    python -m benchmarks.fuzz -max_total_time=600

Other arguments go to libFuzzer. Any exception but `QbnnError`, and any input that takes ten
seconds, is a finding. Text after a line `--- d.csv` becomes that data file.
"""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["qbnn_ir"]):
    from qbnn_ir.frontend.load import loads
    from qbnn_ir.support import limits
    from qbnn_ir.support.diagnostics import QbnnError

from tests.mutations import mutate, seeds

# The largest inputs that the real limits allow are slow, and would pass for hangs.
LARGEST = 5_000


def main() -> None:
    for name, limit in vars(limits).items():
        if isinstance(limit, limits.Limit):
            setattr(limits, name, replace(limit, most=min(limit.most, LARGEST)))
    limits.ELSE_INPUTS = replace(limits.ELSE_INPUTS, most=10)
    folder = Path(tempfile.mkdtemp(prefix="qbnn-fuzz-"))
    corpus = folder / "corpus"
    corpus.mkdir()
    for number, text in enumerate(seeds()):
        (corpus / str(number)).write_text(text, "utf-8")

    def check(data: bytes) -> None:
        model, _, table = data.decode(errors="replace").partition("--- d.csv\n")
        if re.search(r"""["'][/\\]|\.\.[/\\]""", model):
            return  # data files stay inside the scratch folder
        (folder / "d.csv").write_text(table, "utf-8")
        try:
            loads(model, "fuzz.qbnn", folder)
        except QbnnError as problem:
            assert str(problem) and all(found.span for found in problem.diagnostics)

    def mutator(data: bytes, most_bytes: int, seed: int) -> bytes:
        """Half by words, which gets past the parser, and half by bytes."""
        if seed % 2:
            return atheris.Mutate(data, most_bytes)
        return mutate(data.decode(errors="replace"), seed).encode()[:most_bytes]

    options = ["-timeout=10", "-max_len=2000", f"-artifact_prefix={folder}/", *sys.argv[1:]]
    atheris.Setup([sys.argv[0], *options, str(corpus)], check, custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
