"""`fmt`: format model files in place."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qbnn_ir.editor.layout import laid_out
from qbnn_ir.frontend.reading import read_text
from qbnn_ir.support import limits
from qbnn_ir.support.checks import each
from qbnn_ir.support.diagnostics import counted, error, quoted
from qbnn_ir.support.files import AnyPath, check_outputs, write_atomically
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Formatting(Result):
    changed: tuple[str, ...]  # with `check`, the files that would change
    unchanged: tuple[str, ...]
    check: bool

    @property
    def ok(self) -> bool:
        """Whether all the files are now formatted."""
        return not (self.check and self.changed)

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "changed": list(self.changed), "unchanged": list(self.unchanged)}

    def __str__(self) -> str:
        lines = [f"{'would format' if self.check else 'formatted'} {file}" for file in self.changed]
        if self.unchanged or not lines:
            lines.append(f"{counted(len(self.unchanged), 'file')} already formatted")
        return "\n".join(lines)


def fmt(*files: AnyPath | Iterable[AnyPath], check: bool = False) -> Formatting:
    """Format model files in place, keeping their comments and their meaning.

    If any file has a syntax error, none is written.

    Args:
        *files: Files, lists of them, or folders to search for `.qbnn` files.
        check: Only report which files would change.

    Returns:
        The files that `changed` and those that are `unchanged`.

    Examples:
        >>> qbnn.fmt("examples/neuron2.qbnn", check=True).changed
        ()
    """
    paths = list(dict.fromkeys(_paths(files)))

    def reformat(path: Path) -> str | None:
        text = read_text(path, limits.MODEL_BYTES)
        formatted = laid_out(text, str(path))
        bar.update()
        return None if formatted == text else formatted

    with progress_bar("formatting", len(paths)) as bar:
        texts = zip(paths, each(reformat, paths), strict=True)
    changed = {path: text for path, text in texts if text is not None}
    if not check:
        each(lambda path: check_outputs([path], []), changed)
        for path, text in changed.items():
            write_atomically(path, text)
    unchanged = (path for path in paths if path not in changed)
    return Formatting(tuple(map(str, changed)), tuple(map(str, unchanged)), check)


def _paths(files: Iterable[Any]) -> Iterator[Path]:
    for file in files:
        if isinstance(file, str | os.PathLike):
            path = Path(file)
            yield from (
                sorted(filter(Path.is_file, path.rglob("*.qbnn"))) if path.is_dir() else [path]
            )
        elif isinstance(file, Iterable):
            yield from _paths(file)
        else:
            raise error(f"{quoted(file)} is not the path of a file")
