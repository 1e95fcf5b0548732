"""`dataset` declarations, read as bits or as real numbers, as the job that uses them needs."""

from collections import ChainMap
from dataclasses import replace
from typing import Any

from qbnn_ir.frontend.builders.data import Table, contradictions
from qbnn_ir.frontend.data.csv_files import read_delimited
from qbnn_ir.frontend.data.numpy_files import choose, read_columns
from qbnn_ir.frontend.data.splitting import split
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind
from qbnn_ir.frontend.language.inline_rows import InlineRows
from qbnn_ir.frontend.language.settings import Arguments, keywords_of
from qbnn_ir.model.dataset import Dataset, Samples
from qbnn_ir.support import limits
from qbnn_ir.support.checks import choice, each, together
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, counted, error

Rows = Dataset | Samples

_BINARY = keywords_of(Table.dataset)
_READERS = ("csv", "tsv", "npy", "npz")


class Datasets:
    """The datasets of one file, each read when it is first asked for."""

    def __init__(self, source: Source, declarations: list[Node]) -> None:
        self.source = source
        self.declarations = {name: n for n in declarations for name in declared_names(n)}
        self.warnings: list[Diagnostic] = []
        self._read: dict[tuple[str, bool], Rows] = {}  # by name, and whether as real numbers
        self._errors: dict[tuple[str, bool], tuple[Diagnostic, ...]] = {}
        self._splits = 0

    def get(self, name: Node, real: bool) -> Any:
        node = self.source.look_up("dataset", name, self.declarations)
        if (name, real) in self._errors:
            raise QbnnError(*self._errors[name, real])
        if (name, real) not in self._read:
            keys = [(str(declared), real) for declared in declared_names(node)]
            read = self._inline if kind(node) == "dataset" else self._call
            try:
                with self.source.at(node.children[0]):
                    self._read |= zip(keys, read(node, real), strict=True)
            except QbnnError as problem:
                self._errors |= dict.fromkeys(keys, problem.diagnostics)
                raise
        return self._read[name, real]

    def all(self, real: bool) -> dict[str, Rows]:
        """Each as a job has read it, preferring bits. `real` decides for those that none has."""

        tried = ChainMap[tuple[str, bool], Any](self._read, self._errors)

        def as_used(name: Node) -> tuple[str, Rows]:
            used = [way for way in (False, True) if (name, way) in tried]
            return str(name), self.get(name, used[0] if used else real)

        return dict(each(as_used, self.declarations))

    def _inline(self, node: Node, real: bool) -> list[Rows]:
        name, *lines = node.children
        arguments = Arguments(self.source, lines)
        settings, listed = together(
            lambda: arguments.keywords(["classes"]),
            lambda: InlineRows(self.source, arguments.positional),
        )
        with arguments.blamed(name):
            if real:
                return [listed.samples(str(name), self.source.span(name), **settings)]
            rows = listed.dataset(str(name), self.source.span(name), **settings)
        self.warnings += contradictions(rows, listed.locate)
        return [rows]

    def _call(self, node: Node, real: bool) -> list[Rows]:
        *names, call = node.children
        function, *rest = call.children
        with self.source.at(function):
            choice("source of data", str(function), (*_READERS, "split"))
        gives = 2 if function == "split" else 1
        if len(names) != gives:
            help = "write `dataset training, test = split(rows, test=20%)`" if gives == 2 else None
            message = f"{function} gives {counted(gives, 'dataset')}, not {len(names)}"
            raise error(message, help=help)
        arguments = Arguments(self.source, rest)
        with arguments.blamed(call):
            if function == "split":
                return self._split(names, arguments, real)
            return [self._file(names[0], function in ("csv", "tsv"), arguments, real)]

    def _split(self, names: list[Node], arguments: Arguments, real: bool) -> list[Rows]:
        self._splits += 1
        limits.SPLITS.check(self._splits)
        if list(map(kind, arguments.positional)) != ["reference"]:
            raise error("split takes the name of one dataset")
        whole, *indices = arguments.positional[0].children
        declared = self.declarations.get(whole)
        if indices or (declared and declared.meta.end_pos >= whole.start_pos):
            raise error("split takes a dataset that is declared above it", self.source.span(whole))
        rows, settings = together(
            lambda: self.get(whole, real), lambda: arguments.keywords(keywords_of(split))
        )
        parts = zip(names, split(rows, **settings), strict=True)
        return [replace(part, name=str(name), span=self.source.span(name)) for name, part in parts]

    def _file(self, name: Node, is_text: bool, arguments: Arguments, real: bool) -> Rows:
        kinds = list(map(kind, arguments.positional))
        if set(kinds) != {"STRING"} or (is_text and len(kinds) > 1):
            raise error("expected the name of a file, in quotes")
        files = map(arguments.plain, arguments.positional)
        paths = list(map(self.source.path, files))
        settings = arguments.keywords(keywords_of(choose) + _BINARY + ("encoding",) * is_text)
        binary = {key: settings.pop(key) for key in _BINARY if key in settings}
        if is_text:
            encoding = str(settings.pop("encoding", "utf-8-sig"))
            columns = read_delimited(paths[0], settings.get("label"), encoding)
        else:
            columns = read_columns(paths)
        return self._finish(choose(columns, **settings), name, binary, real)

    def _finish(self, table: Table, name: Node, settings: dict[str, Any], real: bool) -> Rows:
        span = self.source.span(name)
        if real and "threshold" not in settings:
            return table.samples(**settings, name=str(name), span=span)
        rows = table.dataset(**settings, name=str(name), span=span)
        if real:
            return Samples(rows.name, rows.inputs.astype(float), rows.labels.astype(float), span)
        self.warnings += contradictions(rows, table.labels[0].locate)
        return rows


def declared_names(node: Node) -> list[Node]:
    names: list[Node] = node.children[:-1] if kind(node) == "derived" else node.children[:1]
    return names
