"""How quickly the language server answers on the examples, and how quickly files are formatted.

    python -m benchmarks.editors

The server runs as an editor would start it. A time is the CPU time that the server's process used
between a request and its answer, so other load on the computer does not count. Needs the extra
`test`.
"""

import asyncio
import os
import re
import sys
import time
from collections import defaultdict

import psutil
import pytest_lsp
from lsprotocol import types

from benchmarks.networks import EXAMPLES
from qbnn_ir.editor.layout import laid_out
from qbnn_ir.support.tables import text_table

TARGET_MS = 200
PLACES = 12  # in each file


async def session():
    command = [sys.executable, "-m", "qbnn_ir", "lsp"]
    client = await pytest_lsp.ClientServerConfig(command, server_env=dict(os.environ)).start()
    (server,) = psutil.Process().children()
    times = defaultdict(list)

    async def timed(request, name, answer):
        before = sum(server.cpu_times()[:2])
        await answer()
        times[request].append((round(1e3 * (sum(server.cpu_times()[:2]) - before)), name))

    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    await client.text_document_formatting_async(formatting((EXAMPLES / "wave.qbnn").as_uri()))
    started = sum(server.cpu_times()[:2])
    for path in sorted(EXAMPLES.glob("*.qbnn")):
        for request, answer in requests(client, path):
            await timed(request, path.stem, answer)
    await client.shutdown_session()
    await client.stop()
    return started, times


def formatting(uri):
    document = types.TextDocumentIdentifier(uri)
    return types.DocumentFormattingParams(document, types.FormattingOptions(4, True))


def requests(client, path):
    uri, text = path.as_uri(), path.read_text("utf-8")

    def notify(send, params):
        send(params)
        return client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

    item = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "qbnn", 1, text))
    yield "errors, on opening", lambda: notify(client.text_document_did_open, item)
    edit = types.DidChangeTextDocumentParams(
        types.VersionedTextDocumentIdentifier(2, uri),
        [types.TextDocumentContentChangeWholeDocument(text + "\n")],
    )
    yield "errors, on typing", lambda: notify(client.text_document_did_change, edit)
    yield "formatting", lambda: client.text_document_formatting_async(formatting(uri))
    words = [
        (types.TextDocumentIdentifier(uri), types.Position(number, word.start()))
        for number, line in enumerate(text.splitlines())
        for word in re.finditer(r"[a-z]\w*", line.partition("#")[0])
    ]
    for at in words[:: 1 + len(words) // PLACES]:
        for request, send, params in (
            ("completion", client.text_document_completion_async, types.CompletionParams(*at)),
            ("hover", client.text_document_hover_async, types.HoverParams(*at)),
            ("definition", client.text_document_definition_async, types.DefinitionParams(*at)),
        ):
            yield request, lambda send=send, params=params: send(params)


def formatting_row(label, text):
    start = time.process_time()
    laid_out(text)
    return label, round(time.process_time() - start, 2)


def main():
    started, times = asyncio.run(session())
    rows = [
        (request, round(sum(ms for ms, _ in found) / len(found)), *max(found), TARGET_MS)
        for request, found in times.items()
    ]
    print(f"Start-up: {started:.1f} s\n")
    print(text_table(("request", "mean ms", "slowest ms", "on", "target"), rows))
    rows = "".join(f"{n:020b}->{n % 2}\n" for n in range(100_000))
    gates = "".join(f"rx({n}*x)q[{n % 4}]\n" for n in range(10_000))
    sizes = [
        formatting_row("100,000 rows", f"dataset d {{\n{rows}}}"),
        formatting_row("10,000 gates", f"circuit c {{\n{gates}}}"),
    ]
    print(f"\n{text_table(('formatting', 'seconds'), sizes)}")


if __name__ == "__main__":
    main()
