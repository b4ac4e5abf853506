"""Run the application with uvicorn, with a timeout for stalled readers and a clean shutdown."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from treewright.concurrency.exit_signals import EXIT_SIGNALS
from treewright.errors import InputError
from treewright.progress import logger
from treewright.server.request_lifecycle import RequestTracker

_GRACE_PERIOD_SECONDS = 2
# A small request releases the GIL about 100 times. During a large request, it waits this long each time.
_GIL_SWITCH_SECONDS = 0.001


def open_listening_socket(host: str, port: int) -> socket.socket:
    """Bind a socket before uvicorn starts, so that a busy port raises `InputError` and port 0 is resolved."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"cannot listen on {host}:{port}: {reason}; set a different port (--port) or host (--host)"
        ) from None
    # Accepted connections inherit this option. Without it, Nagle's algorithm and delayed ACKs delay each
    # response body for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Log the server's URL, and serve `app` on `listener` until the process is interrupted."""
    host, port = listener.getsockname()[:2]
    url_host = f"[{host}]" if ":" in host else host
    logger.info("treewright: serving http://%s:%d/ (Ctrl-C stops it)", url_host, port)
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    gc.freeze()  # A full collection blocks all requests, so it must not traverse the models.
    tracker: RequestTracker = app.state.request_tracker
    protocol = _create_protocol_class(tracker.limits.client_timeout_seconds)
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", http=protocol)
    _CancellingServer(config, tracker).run([listener])


def _create_protocol_class(write_timeout_seconds: float) -> type[HttpToolsProtocol]:
    class WriteTimeoutProtocol(HttpToolsProtocol):
        """Aborts a connection whose write buffer does not drain within `write_timeout_seconds`."""

        _abort_timer: asyncio.TimerHandle

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            transport.set_write_buffer_limits(0)

        def pause_writing(self) -> None:
            super().pause_writing()
            # `close` would wait for the client to read the buffered data.
            self._abort_timer = self.loop.call_later(write_timeout_seconds, self.transport.abort)

        def resume_writing(self) -> None:
            super().resume_writing()
            self._abort_timer.cancel()

    return WriteTimeoutProtocol


class _CancellingServer(uvicorn.Server):
    """On shutdown, responds with 503 to the requests still open after the grace period."""

    def __init__(self, config: uvicorn.Config, tracker: RequestTracker) -> None:
        super().__init__(config)
        self._tracker = tracker

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Also shut down on SIGHUP, which uvicorn does not handle, unless nohup ignores it."""
        with super().capture_signals(), ExitStack() as cleanup:
            for signal_number in EXIT_SIGNALS:
                if (handler := signal.getsignal(signal_number)) != signal.SIG_IGN:
                    cleanup.callback(signal.signal, signal_number, handler)
                    signal.signal(signal_number, self.handle_exit)
            yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        graceful_shutdown = asyncio.create_task(super().shutdown(sockets))
        await asyncio.wait([graceful_shutdown], timeout=_GRACE_PERIOD_SECONDS)  # A second Ctrl-C ends this.
        request_count = self._tracker.cancel_requests("the server is shutting down; retry later")
        await self._wait_for_requests(_GRACE_PERIOD_SECONDS)
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await self._wait_for_requests(None)
        await graceful_shutdown
        if request_count:  # This comes last, because it fails if the terminal has been closed.
            logger.info("treewright: shutting down; unfinished requests cancelled: %d", request_count)

    async def _wait_for_requests(self, timeout_seconds: float | None) -> None:
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=timeout_seconds)
