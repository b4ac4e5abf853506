"""ASGI middleware that admits a request within the limits, reads its body, and cancels it when needed."""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from treewright.server.cancellation import (
    Cancellation,
    cancel_request,
    open_cancellation_scope,
    wait_unless_cancelled,
)
from treewright.server.middleware import MIB, WORKBENCH_PREFIX, build_error_response

# The limit on the total size of the bodies in one queue, as a multiple of the limit for one body.
TOTAL_BODY_FACTOR = 4
# A body up to this size is admitted even if large requests have reached the limit on the total.
_MAX_EXEMPT_BODY_BYTES = 64 * 1024
# The workbench imports an entire treebank in one request.
_MAX_WORKBENCH_BODY_BYTES = 128 * MIB
_DISCONNECT_REASON = "the client has disconnected"


@dataclass(frozen=True, slots=True)
class RequestLimits:
    """The admission limits and the client timeout of a server."""

    max_body_bytes: int
    """The maximum size of one request body."""
    max_queue_length: int
    """The maximum number of requests that are being received, queued or parsed."""
    client_timeout_seconds: float
    """The maximum idle time of a client while it sends its request or reads its response."""


@dataclass(slots=True, eq=False)
class _OpenRequest:
    cancellation: Cancellation
    body_bytes: int = 0
    is_responding: bool = False


@dataclass(slots=True)
class _AdmissionQueue:
    """The admitted requests, each from its first byte until its response is sent."""

    max_body_bytes: int
    max_length: int
    requests: set[_OpenRequest] = field(default_factory=set)

    @contextmanager
    def admit_request(self, request: _OpenRequest) -> Iterator[None]:
        """Keep `request` in the queue for the duration of the block, or raise if the queue is full."""
        # Responses have `max_length` additional slots, so that a slow reader does not block new requests.
        pending_count = sum(not other.is_responding for other in self.requests)
        if pending_count >= self.max_length or len(self.requests) >= 2 * self.max_length:
            reason = f"the queue is full: max_queue (--max-queue) is {self.max_length}; retry shortly"
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        self.requests.add(request)
        try:
            yield
        finally:
            self.requests.remove(request)

    def reserve_body(self, request: _OpenRequest, byte_count: int) -> None:
        """Extend the body of `request` to at least `byte_count` bytes, or raise if a limit forbids it."""
        if byte_count <= request.body_bytes:
            return
        if byte_count > self.max_body_bytes:
            raise HTTPException(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"the request body exceeds the limit of {self.max_body_bytes / MIB:g} MiB; "
                "split the text into several requests",
            )
        max_total_bytes = TOTAL_BODY_FACTOR * self.max_body_bytes
        other_bytes = sum(other.body_bytes for other in self.requests if other is not request)
        if byte_count > _MAX_EXEMPT_BODY_BYTES and other_bytes + byte_count > max_total_bytes:
            raise HTTPException(
                HTTPStatus.SERVICE_UNAVAILABLE,
                f"the queue is full: its request bodies would exceed {max_total_bytes / MIB:g} MiB; "
                "retry shortly",
            )
        request.body_bytes = byte_count


class RequestTracker:
    """The open requests of a server."""

    def __init__(self, limits: RequestLimits) -> None:
        self.limits = limits
        self._api_queue = _AdmissionQueue(limits.max_body_bytes, limits.max_queue_length)
        # The workbench has a separate queue, so that API load cannot prevent a user from saving.
        self._workbench_queue = _AdmissionQueue(_MAX_WORKBENCH_BODY_BYTES, limits.max_queue_length)

    def select_queue(self, path: str) -> _AdmissionQueue:
        """Return the queue for requests to `path`."""
        return self._workbench_queue if path.startswith(WORKBENCH_PREFIX) else self._api_queue

    def cancel_requests(self, reason: str) -> int:
        """Cancel all open requests, and return their count."""
        requests = self._api_queue.requests | self._workbench_queue.requests
        for request in requests:
            cancel_request(request.cancellation, reason)
        return len(requests)


class RequestLifecycleMiddleware:
    """Enforces the request limits, and cancels the work of a request when its client disconnects."""

    def __init__(self, app: ASGIApp, tracker: RequestTracker) -> None:
        self._app = app
        self._tracker = tracker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Forward the request, or respond with 408, 413 or 503 if it exceeds a limit."""
        path = scope["path"]
        with open_cancellation_scope() as cancellation:
            if scope["method"] in ("GET", "HEAD") and path != "/process":
                return await self._app(scope, receive, send)
            request, queue = _OpenRequest(cancellation), self._tracker.select_queue(path)
            try:
                with queue.admit_request(request):
                    queue.reserve_body(request, int(Headers(scope=scope).get("content-length", 0)))
                    messages = await self._receive_body(receive, queue, request)
                    await self._forward_request(scope, receive, send, request, messages)
            except HTTPException as error:
                response = build_error_response(path, error.status_code, error.detail)
                response.headers.update(error.headers or {})
                await response(scope, receive, send)
            finally:
                if request.body_bytes > MIB:
                    # After an error, reference cycles through its traceback still hold the body.
                    asyncio.get_running_loop().call_later(0.1, gc.collect)

    async def _receive_body(
        self, receive: Receive, queue: _AdmissionQueue, request: _OpenRequest
    ) -> list[Message]:
        """Return the body's messages, and count their bytes: a chunked request has no Content-Length."""
        timeout_seconds = self._tracker.limits.client_timeout_seconds
        messages: list[Message] = []
        byte_count = 0
        while not messages or messages[-1].get("more_body"):
            try:
                message = await wait_unless_cancelled(asyncio.ensure_future(receive()), timeout_seconds)
            except TimeoutError:
                raise HTTPException(
                    HTTPStatus.REQUEST_TIMEOUT,
                    "the request body is incomplete, "
                    f"and client_timeout (--client-timeout) is {timeout_seconds:g} s",
                    {"Connection": "close"},
                ) from None
            if message["type"] == "http.disconnect":
                raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, _DISCONNECT_REASON)
            byte_count += len(message.get("body", b""))
            queue.reserve_body(request, byte_count)
            messages.append(message)
        return messages

    async def _forward_request(
        self, scope: Scope, receive: Receive, send: Send, request: _OpenRequest, messages: list[Message]
    ) -> None:
        """Run the application on the received `messages`, and wait until its response is sent."""

        async def wait_for_disconnect() -> Message:
            while (message := await receive())["type"] != "http.disconnect":
                pass
            cancel_request(request.cancellation, _DISCONNECT_REASON)
            return message

        async def replay_message() -> Message:
            return messages.pop(0) if messages else await asyncio.shield(disconnect_task)

        async def send_and_drain(message: Message) -> None:
            request.is_responding = True
            if message.get("body") and not message.get("more_body"):
                # Each call first waits until the earlier data has left the transport's buffer.
                await send({**message, "more_body": True})
                message = {"type": "http.response.body"}
            await send(message)

        disconnect_task = asyncio.create_task(wait_for_disconnect())
        try:
            await self._app(scope, replay_message, send_and_drain)
        finally:
            disconnect_task.cancel()
