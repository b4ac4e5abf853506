"""ASGI middleware that checks the origin and host of each request, and adds security headers."""

from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MIB = 1 << 20
UDPIPE_PATHS = ("/process", "/models")
WORKBENCH_PREFIX = "/workbench"
WARNING_HEADER = "Treewright-Warning"

_CONTENT_SECURITY_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def build_error_response(path: str, status: int, message: str) -> Response:
    """Build an error response: plain text for the UDPipe routes, and JSON for all others."""
    message = message.encode(errors="backslashreplace").decode()
    headers = {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    if path in UDPIPE_PATHS:
        return PlainTextResponse(message + "\n", status, headers)
    return JSONResponse({"detail": message}, status, headers)


class OriginMiddleware:
    """Allows cross-origin requests to the UDPipe routes only, and adds security headers."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        self._cors_app = CORSMiddleware(
            app, ["*"], allow_methods=["GET", "POST"], allow_headers=["*"], expose_headers=[WARNING_HEADER]
        )
        self._trusted_hostnames = {"localhost", host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Forward the request, or respond with 403 if its origin or host is not allowed."""
        path = scope["path"]

        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "no-cache"
                if _is_page_path(path):
                    headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY
                if path in UDPIPE_PATHS:
                    headers["Access-Control-Allow-Origin"] = "*"
            await send(message)

        app: ASGIApp
        if path in UDPIPE_PATHS:
            app = self._cors_app
        elif reason := self._find_rejection_reason(Request(scope)):
            app = build_error_response(path, HTTPStatus.FORBIDDEN, reason)
        else:
            app = self._app
        await app(scope, receive, send_with_security_headers)

    def _find_rejection_reason(self, request: Request) -> str | None:
        origin, host = request.headers.get("origin"), request.headers.get("host")
        if origin is not None and origin.partition("://")[2] != host:
            return f"Origin is {origin!r}, but cross-origin requests may use only /process and /models"
        path = request.scope["path"]
        is_workbench = path.startswith(WORKBENCH_PREFIX) or _is_page_path(path)
        if is_workbench and not self._is_trusted_host(host or ""):
            return (
                f"Host is {host!r}, but the workbench is not served under this host name; "
                "use localhost, an IP address, or the value of host (--host)"
            )
        return None

    def _is_trusted_host(self, host: str) -> bool:
        """Return whether `host` is safe from DNS rebinding: a trusted host name or an IP address."""
        with suppress(ValueError):
            hostname = urlsplit(f"//{host}").hostname or ""
            return hostname in self._trusted_hostnames or bool(ip_address(hostname))
        return False


def _is_page_path(path: str) -> bool:
    return path == "/" or path.startswith("/page/")
