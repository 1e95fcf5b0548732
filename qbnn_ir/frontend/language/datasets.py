"""`dataset` declarations, read as bits or as real numbers, as the job that uses them needs."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from qbnn_ir.frontend.data.doubts import contradictions
from qbnn_ir.frontend.data.files import read_spreadsheet
from qbnn_ir.frontend.data.matching import prepare_like
from qbnn_ir.frontend.data.numpy_files import read_columns
from qbnn_ir.frontend.data.preparing import prepare
from qbnn_ir.frontend.data.recipes import Recipe
from qbnn_ir.frontend.data.splitting import split
from qbnn_ir.frontend.data.tables import Table, choose, listed
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind
from qbnn_ir.frontend.language.inline_rows import InlineRows
from qbnn_ir.frontend.language.settings import Arguments, keywords_of
from qbnn_ir.model.dataset import Dataset, Samples
from qbnn_ir.support import limits
from qbnn_ir.support.checks import choice, each, together
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, counted, error

AnyRows = Dataset | Samples

_SPREADSHEETS, _ARRAYS = ("csv", "tsv", "xlsx"), ("npy", "npz")
_ROLES, _FORM = keywords_of(choose), keywords_of(read_spreadsheet)
_RECIPE = ("threshold", "one_hot", "classes", "keep", "best")
# For each source of data, and under "" for rows that are written out.
DATASET_SETTINGS = {
    **dict.fromkeys(_SPREADSHEETS, _ROLES + _RECIPE + _FORM),
    **dict.fromkeys(_ARRAYS, _ROLES + _RECIPE),
    "split": keywords_of(split),
    "": ("classes",),
}


class Datasets:
    """The datasets of one file, each read when it is first asked for."""

    def __init__(self, source: Source, declarations: list[Node]) -> None:
        self.source = source
        self.declarations = {name: n for n in declarations for name in declared_names(n)}
        self.warnings: list[Diagnostic] = []
        self.numbers_are_classes = False  # as they are when a network ends in an argmax
        self._read: dict[tuple[str, bool], AnyRows] = {}  # by name, and whether as real numbers
        self._errors: dict[tuple[str, bool], tuple[Diagnostic, ...]] = {}
        self._trainings: Sequence[Any] = ()  # known once all the jobs have been read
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

    def all(self, real: bool, trainings: Sequence[AnyRows]) -> dict[str, AnyRows]:
        """Each as a job has read it, preferring bits.

        A file that no job has read is prepared like `trainings`, the jobs' rows. Where it is not
        like them, `real` decides.
        """
        self._trainings = list({rows.name: rows for rows in trainings if rows.schema}.values())
        tried = ChainMap[tuple[str, bool], Any](self._read, self._errors)

        def as_used(name: Node) -> tuple[str, AnyRows]:
            used = [way for way in (False, True) if (name, way) in tried]
            return str(name), self.get(name, used[0] if used else real)

        return dict(each(as_used, self.declarations))

    def _inline(self, node: Node, real: bool) -> list[AnyRows]:
        name, *lines = node.children
        arguments = Arguments(self.source, lines)
        settings, written = together(
            lambda: arguments.keywords(DATASET_SETTINGS[""]),
            lambda: InlineRows(self.source, arguments.positional),
        )
        recipe = Recipe(**settings, numbers_are_classes=self.numbers_are_classes)
        with arguments.blamed(name):
            if real:
                return [written.samples(str(name), self.source.span(name), recipe)]
            rows = written.dataset(str(name), self.source.span(name), recipe)
        self.warnings += contradictions(rows, written.locate)
        return [rows]

    def _call(self, node: Node, real: bool) -> list[AnyRows]:
        *names, call = node.children
        function, *rest = call.children
        with self.source.at(function):
            choice("source of data", str(function), [*filter(None, DATASET_SETTINGS)])
        gives = 2 if function == "split" else 1
        if len(names) != gives:
            help = "write `dataset training, test = split(rows, test=20%)`" if gives == 2 else None
            message = f"{function} gives {counted(gives, 'dataset')}, not {len(names)}"
            raise error(message, help=help)
        arguments = Arguments(self.source, rest)
        with arguments.blamed(call):
            if function == "split":
                return self._split(names, arguments, real)
            rows = self._prepared(self._table(function, arguments), names[0], real)
        if isinstance(rows, Dataset):
            self.warnings += contradictions(rows)
        return [rows]

    def _split(self, names: list[Node], arguments: Arguments, real: bool) -> list[AnyRows]:
        self._splits += 1
        limits.SPLITS.check(self._splits)
        if list(map(kind, arguments.positional)) != ["reference"]:
            raise error("split takes the name of one dataset")
        whole, *indices = arguments.positional[0].children
        declared = self.declarations.get(whole)
        if indices or (declared and declared.meta.end_pos >= whole.start_pos):
            raise error("split takes a dataset that is declared above it", self.source.span(whole))
        rows, settings = together(
            lambda: self.get(whole, real), lambda: arguments.keywords(DATASET_SETTINGS["split"])
        )
        parts = zip(names, split(rows, **settings), strict=True)
        return [replace(part, name=str(name), span=self.source.span(name)) for name, part in parts]

    def _table(self, function: str, arguments: Arguments) -> Table:
        kinds, is_arrays = list(map(kind, arguments.positional)), function in _ARRAYS
        if set(kinds) != {"STRING"} or (len(kinds) > 1 and not is_arrays):
            raise error("expected the name of a file, in quotes")
        paths = [self.source.path(arguments.plain(file)) for file in arguments.positional]
        settings = arguments.keywords(DATASET_SETTINGS[function])
        roles, recipe, form = (
            {key: settings[key] for key in group if key in settings}
            for group in (_ROLES, _RECIPE, _FORM)
        )
        names = [name for role in roles.values() for name in listed(role)]
        columns = read_columns(paths) if is_arrays else read_spreadsheet(paths[0], names, **form)
        steps = Recipe(**recipe, numbers_are_classes=self.numbers_are_classes)
        return replace(choose(columns, **roles), recipe=steps)

    def _prepared(self, table: Table, name: Node, real: bool) -> AnyRows:
        """Like the training rows if it can be, or else by its own recipe.

        With several sets of training rows its own recipe comes first, since it may belong with any.
        Scoring prepares it again, for the one that is meant.
        """
        place = str(name), self.source.span(name)
        own_type: Any = Samples if real else Dataset
        own: Callable[[], Any] = partial(prepare, table, own_type, *place)
        ways: list[Callable[[], Any]] = [
            partial(prepare_like, table, rows.schema, type(rows), *place)
            for rows in self._trainings
        ]
        problems = []
        for way in [*ways, own] if len(ways) == 1 else [own, *ways]:
            try:
                rows: AnyRows = way()
                return rows
            except QbnnError as problem:
                problems.append(problem)
        raise problems[0]


def declared_names(node: Node) -> list[Node]:
    names: list[Node] = node.children[:-1] if kind(node) == "derived" else node.children[:1]
    return names
