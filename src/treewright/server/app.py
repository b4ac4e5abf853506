"""Create the FastAPI application."""

from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from treewright.errors import TreewrightError
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.server.middleware import OriginMiddleware, build_error_response
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_batcher import RequestBatcher
from treewright.server.request_lifecycle import RequestLifecycleMiddleware, RequestLimits, RequestTracker
from treewright.server.rest.check_route import create_check_router
from treewright.server.rest.routes import create_rest_router
from treewright.server.rest.search_routes import create_search_router
from treewright.server.rest.select_route import create_select_router
from treewright.server.udpipe.routes import create_udpipe_router
from treewright.server.workbench.lookup_routes import create_lookup_router
from treewright.server.workbench.routes import create_workbench_router
from treewright.server.workbench.treebank_file import ConflictError, TreebankFile
from treewright.server.worker_pool import WorkerPool

_PAGE_DIRECTORY = Path(__file__).with_name("page")
_MAX_REPORTED_ERROR_COUNT = 5


def create_app(
    models: ModelRegistry,
    *,
    thread_count: int,
    limits: RequestLimits,
    host: str,
    enhancer: Enhancer,
    treebank_file: TreebankFile | None,
    worker_pool: WorkerPool | None = None,
) -> FastAPI:
    """Create the application with all routes, exception handlers and middleware."""
    # /docs has the same origin as the routes that modify `treebank_file`, so it must not load CDN scripts.
    app = FastAPIOffline(
        title="treewright",
        version=version("treewright"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    batcher = RequestBatcher(thread_count, worker_pool)
    app.include_router(create_rest_router(models, batcher))
    app.include_router(create_search_router(models, batcher))
    app.include_router(create_check_router(models, batcher))
    app.include_router(create_select_router(models, batcher))
    app.include_router(create_udpipe_router(models, batcher))
    app.include_router(create_workbench_router(models, enhancer, treebank_file))
    app.include_router(create_lookup_router(models))
    static_files = StaticFiles(directory=_PAGE_DIRECTORY)
    app.mount("/page", static_files)

    @app.get("/", include_in_schema=False)
    async def get_index_page(request: Request) -> Response:
        return await static_files.get_response("index.html", request.scope)

    for error_type in (TreewrightError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error_type, _handle_exception)
    app.state.request_tracker = RequestTracker(limits)
    app.add_middleware(RequestLifecycleMiddleware, tracker=app.state.request_tracker)
    app.add_middleware(OriginMiddleware, host=host)
    return app


async def _handle_exception(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = HTTPStatus.UNPROCESSABLE_ENTITY, _format_validation_error(request, error)
    elif isinstance(error, ConflictError):
        status, message = HTTPStatus.CONFLICT, str(error)
    else:
        status, message = HTTPStatus.BAD_REQUEST, str(error)
    response = build_error_response(request.scope["path"], status, message)
    response.headers.update(getattr(error, "headers", None) or {})  # for example, a 405 requires `Allow`
    return response


def _format_validation_error(request: Request, error: RequestValidationError) -> str:
    if "json" not in request.headers.get("content-type", ""):
        return "send JSON, with the header Content-Type: application/json"
    field_errors = error.errors()[:_MAX_REPORTED_ERROR_COUNT]
    return "; ".join(f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in field_errors)
