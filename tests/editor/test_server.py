"""`qbnn lsp` as an editor sees it, through standard input and output."""

import asyncio
import os
import sys
from subprocess import PIPE

import pytest
import pytest_lsp
from lsprotocol import types

from tests.models import EXAMPLES

pytestmark = pytest.mark.asyncio(loop_scope="module")

MODEL = """\
network net {
    input \U00020000, px[2]
    output y=neuron(\U00020000, px, threshold=2)
}
dataset rows { 011 -> 1 }
train net on rows
"""
COMMAND = [sys.executable, "-m", "qbnn_ir", "lsp"]


@pytest_lsp.fixture(
    scope="module", config=pytest_lsp.ClientServerConfig(COMMAND, server_env=dict(os.environ))
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    abilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(abilities))
    yield
    await lsp_client.shutdown_session()


async def published(client, path):
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return list(client.diagnostics[path.as_uri()])


async def opened(client, path, text):
    item = types.TextDocumentItem(path.as_uri(), "qbnn", 1, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return await published(client, path)


async def changed(client, path, text):
    document = types.VersionedTextDocumentIdentifier(2, path.as_uri())
    change = types.TextDocumentContentChangeWholeDocument(text)
    client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
    return await published(client, path)


def place(path, line, character):
    return types.TextDocumentIdentifier(path.as_uri()), types.Position(line, character)


def ends(span):
    return span.start.line, span.start.character, span.end.line, span.end.character


async def test_errors_come_and_go_as_the_text_changes(client, tmp_path):
    path = tmp_path / "m.qbnn"
    assert await opened(client, path, MODEL) == []
    (found,) = await changed(client, path, MODEL.replace("px, thr", "pz, thr"))
    assert "unknown signal 'pz'" in found.message
    assert ends(found.range) == (2, 24, 2, 26)  # the rare character counts twice in UTF-16
    (found,) = await changed(client, path, MODEL.replace("}", "", 1))
    assert found.severity == types.DiagnosticSeverity.Error
    assert await changed(client, path, MODEL.replace("\n", "\r\n")) == []


async def test_the_checkers_warnings_are_shown(client):
    path = EXAMPLES / "encoding_weights.qbnn"
    (found,) = await opened(client, path, path.read_text("utf-8"))
    assert found.severity == types.DiagnosticSeverity.Warning
    assert "lacks the target's frequency" in found.message


async def test_a_fault_in_a_data_file_is_shown_at_its_name(client, tmp_path):
    (data := tmp_path / "rows.csv").write_text("a,b,y\n0,1,1\n0,,1\n")
    path, text = tmp_path / "m.qbnn", '# rows.csv\ndataset d = csv("rows.csv", label="y")\n'
    (found,) = await opened(client, path, text)
    assert "rows.csv:3" in found.message
    assert ends(found.range) == (1, 17, 1, 25)
    target = await client.text_document_definition_async(
        types.DefinitionParams(*place(path, 1, 20))
    )
    assert target.uri == data.as_uri()


async def test_completion_hover_and_definition(client, tmp_path):
    await opened(client, path := tmp_path / "m.qbnn", MODEL)
    items = await client.text_document_completion_async(types.CompletionParams(*place(path, 2, 28)))
    assert {"product", "px"} <= {item.label for item in items}
    neuron = await client.text_document_hover_async(types.HoverParams(*place(path, 2, 11)))
    assert "weights 0 to 2" in neuron.contents.value
    network = await client.text_document_hover_async(types.HoverParams(*place(path, 5, 7)))
    assert "3 weights" in network.contents.value
    target = await client.text_document_definition_async(
        types.DefinitionParams(*place(path, 2, 25))
    )
    assert ends(target.range) == (1, 14, 1, 16)
    assert await client.text_document_hover_async(types.HoverParams(*place(path, 99, 99))) is None


async def test_it_ends_quietly_with_its_input():
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    assert (await process.communicate(b""), process.returncode) == ((b"", b""), 0)


async def test_formatting(client, tmp_path):
    await opened(client, path := tmp_path / "m.qbnn", MODEL)
    document = types.TextDocumentIdentifier(path.as_uri())
    request = types.DocumentFormattingParams(document, types.FormattingOptions(4, True))
    (edit,) = await client.text_document_formatting_async(request)
    assert (ends(edit.range), edit.new_text) == ((0, 0, 6, 0), MODEL.replace("y=", "y = "))
    await changed(client, path, "network {")
    assert await client.text_document_formatting_async(request) is None
