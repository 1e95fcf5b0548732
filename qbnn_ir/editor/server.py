"""The language server: the protocol's messages, and nothing about the language itself."""

import asyncio
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from qbnn_ir.editor.completion import suggestions
from qbnn_ir.editor.hover import description
from qbnn_ir.editor.layout import laid_out
from qbnn_ir.editor.outline import Outline
from qbnn_ir.frontend.expressions.syntax import Source, kind
from qbnn_ir.frontend.load import loads
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span
from qbnn_ir.workflows.check.command import Findings, check

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_KINDS = {
    "keyword": types.CompletionItemKind.Keyword,
    "function": types.CompletionItemKind.Function,
    "setting": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.EnumMember,
    "name": types.CompletionItemKind.Variable,
}


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("qbnn", version("qbnn"), types.TextDocumentSyncKind.Full)
        self.facts: dict[str, Sequence[str]] = {}  # by document, from its last good check
        self._waiting: dict[str, None] = {}  # documents to check, in order
        self._checking = asyncio.Lock()

    def text_and_path(self, uri: str) -> tuple[str, Path]:
        document = self.workspace.get_text_document(uri)
        return document.source, Path(document.path or "untitled.qbnn")

    def outline_at(self, params: types.TextDocumentPositionParams) -> tuple[Outline, int, int]:
        """With the line and column as this project counts them: in characters, from 1."""
        outline = Outline.of(*self.text_and_path(params.text_document.uri))
        # The protocol reads a column past the end of a line as its end.
        lines = [line + "\n" for line in outline.source.lines]
        place = self.workspace.position_codec.position_from_client_units(lines, params.position)
        return outline, place.line + 1, min(place.character + 1, len(lines[place.line]))

    def range_of(self, span: Span) -> types.Range:
        line, start = max(span.line - 1, 0), max(span.column - 1, 0)
        units = self.workspace.position_codec.client_num_units
        first, last = (units(span.source_line[:end]) for end in (start, start + span.length))
        return types.Range(types.Position(line, first), types.Position(line, last))

    async def check_soon(self, uri: str) -> None:
        """A check may read large data, so it runs beside the requests, and on the latest text."""
        self._waiting[uri] = None
        async with self._checking:
            while self._waiting:
                del self._waiting[uri := next(iter(self._waiting))]
                if uri not in self.workspace.text_documents:
                    continue
                text, path = self.text_and_path(uri)
                findings = await asyncio.to_thread(_findings, text, path)
                if uri not in self._waiting and uri in self.workspace.text_documents:
                    self._publish(uri, Source.of(text, str(path)), findings)

    def _publish(self, uri: str, source: Source, findings: Findings) -> None:
        if findings.ok:
            self.facts[uri] = findings.declarations
        found = [self._diagnostic(d, source) for d in (*findings.errors, *findings.warnings)]
        number = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, number))

    def _diagnostic(self, diagnostic: Diagnostic, source: Source) -> types.Diagnostic:
        span, message = diagnostic.span or Span(source.file), diagnostic.message
        if span.file != source.file:  # shown where the model names that data file
            name, message = Path(span.file).name, f"{span}: {message}"
            lines = (n for n, line in enumerate(source.lines, 1) if name in line.partition("#")[0])
            line = next(lines, 1)
            span = source.place(line, source.lines[line - 1].find(name) + 1, len(name))
        message += f"\n{diagnostic.help}" if diagnostic.help else ""
        severity = _SEVERITIES[diagnostic.severity]
        return types.Diagnostic(self.range_of(span), message, severity, source="qbnn")


def _findings(text: str, path: Path) -> Findings:
    try:
        return check(loads(text, str(path), path.parent))
    except QbnnError as problem:
        return Findings(str(path), problem.diagnostics)


server = Server()


@server.feature(types.INITIALIZED)
def load_the_checker(_: types.InitializedParams) -> None:
    """Its modules load on first use, and had better do so before the first keystroke."""
    _findings(
        "circuit c {\nqubits q\ninput x\nry(x) q\nobserve Z(q)\n}\nfit c to x on [0, 1]", Path()
    )


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
async def opened(params: types.DidOpenTextDocumentParams) -> None:
    await server.check_soon(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: types.DidChangeTextDocumentParams) -> None:
    await server.check_soon(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
async def saved(params: types.DidSaveTextDocumentParams) -> None:
    """The text is the same, but its data files may have changed."""
    await server.check_soon(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.facts.pop(uri := params.text_document.uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(["(", "="]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    place = types.TextDocumentPositionParams(params.text_document, params.position)
    return [
        types.CompletionItem(found.word, kind=_KINDS[found.kind], detail=found.detail or None)
        for found in suggestions(*server.outline_at(place))
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    place = types.TextDocumentPositionParams(params.text_document, params.position)
    text = description(*server.outline_at(place), server.facts.get(params.text_document.uri, ()))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    """Of a name, or the data file that a string names."""
    place = types.TextDocumentPositionParams(params.text_document, params.position)
    outline, line, column = server.outline_at(place)
    path, source = outline.path_to(line, column), outline.source
    if declared := outline.declaration_of(path):
        return types.Location(params.text_document.uri, server.range_of(source.span(declared.name)))
    if path and kind(path[-1]) == "STRING" and (file := source.folder / path[-1][1:-1]).is_file():
        return types.Location(file.absolute().as_uri(), server.range_of(Span(str(file))))
    return None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    text, path = server.text_and_path(params.text_document.uri)
    try:
        formatted = laid_out(text)
    except QbnnError:
        return None  # the syntax error is already on show
    lines = Source.of(text, str(path)).lines
    # The last line's own length, since the text may not be in the normal form that `lines` is.
    last = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    end = types.Position(len(lines) - 1, server.workspace.position_codec.client_num_units(last))
    whole = types.Range(types.Position(0, 0), end)
    return [] if formatted == text else [types.TextEdit(whole, formatted)]
