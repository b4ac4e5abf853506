"""Run the server in a thread of the test process, so that tests share one loaded model."""

import time
from threading import Thread

import uvicorn

from treewright.rules.enhanced.enhancer import Enhancer
from treewright.server.app import create_app
from treewright.server.http_server import open_listening_socket
from treewright.server.middleware import MIB
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_lifecycle import RequestLimits
from treewright.server.workbench.treebank_file import TreebankFile

_HOST = "127.0.0.1"
_POLL_INTERVAL_SECONDS = 0.005


class ServerThread:
    """A server on a free loopback port. After `stop`, `start` serves a new application on the same port."""

    def __init__(self, nlp, *, path=None, lang=None):
        self.path = path
        self._models = ModelRegistry([nlp], lang)
        self._port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def address(self):
        return f"http://{_HOST}:{self._port}"

    def start(self):
        app = create_app(
            self._models,
            thread_count=1,
            limits=RequestLimits(16 * MIB, 64, 60),
            host=_HOST,
            enhancer=Enhancer(),
            treebank_file=TreebankFile(self.path) if self.path else None,
        )
        listener = open_listening_socket(_HOST, self._port)
        self._port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            assert self._thread.is_alive()
            time.sleep(_POLL_INTERVAL_SECONDS)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
