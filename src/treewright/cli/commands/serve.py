"""The `treewright serve` command."""

from collections import ChainMap
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from treewright.cli import options
from treewright.extras import require_extra


def run_serve_command(
    treebank_path: Annotated[
        Path | None,
        typer.Option(
            "--file", metavar="TREEBANK.conllu", help="Treebank to edit. Each change is saved to it."
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Address to bind. 0.0.0.0 accepts connections on all network interfaces."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="Port to bind. 0 selects a free port.")
    ] = 8000,
    model_names: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME|DIR",
            help="Model to serve. Default: base. May be repeated; the workbench uses the first.",
        ),
    ] = None,
    lang: options.LanguageOption = None,
    grammar: options.GrammarsOption = None,
    lexicon: options.LexiconsOption = None,
    dictionary: options.DictionariesOption = None,
    profile: options.ProfileOption = None,
    threads: options.ThreadsOption = None,
    max_body: Annotated[
        int,
        typer.Option(
            metavar="MIB", min=1, help="Maximum request body size. A larger request gets status 413."
        ),
    ] = 16,
    max_queue: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Maximum number of queued requests. Excess requests get status 503."
        ),
    ] = 64,
    client_timeout: Annotated[
        int,
        typer.Option(metavar="SECONDS", min=1, help="Idle timeout for a client that is sending or reading."),
    ] = 60,
) -> None:
    """Run the REST server and the workbench, a treebank editor that re-parses after each correction."""
    require_extra("server", "serving")

    from treewright.concurrency.thread_pool import resolve_thread_count
    from treewright.pipeline import load
    from treewright.rules.enhanced.enhancer import Enhancer
    from treewright.server.app import create_app
    from treewright.server.http_server import open_listening_socket, run_server
    from treewright.server.middleware import MIB
    from treewright.server.model_registry import ModelRegistry
    from treewright.server.request_lifecycle import RequestLimits
    from treewright.server.workbench.treebank_file import TreebankFile
    from treewright.server.worker_pool import WorkerPool

    treebank_file = TreebankFile(treebank_path) if treebank_path else None
    with open_listening_socket(host, port) as listener:
        pipelines = [
            load(
                name,
                lang=lang,
                threads=threads,
                grammar=grammar,
                lexicon=lexicon,
                dictionary=dictionary,
                profile=profile,
            )
            for name in model_names or ["base"]
        ]
        models, thread_count = ModelRegistry(pipelines, lang), resolve_thread_count(threads)
        model_profiles = ChainMap(*(nlp.manifest.profiles for nlp in pipelines))
        with closing(WorkerPool(pipelines, thread_count)) as worker_pool:
            app = create_app(
                models,
                thread_count=thread_count,
                limits=RequestLimits(max_body * MIB, max_queue, client_timeout),
                host=host,
                enhancer=Enhancer(profile, model_profiles=model_profiles),
                treebank_file=treebank_file,
                worker_pool=worker_pool,
            )
            run_server(app, listener)
