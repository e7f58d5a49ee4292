"""The routes. None of them opens a file that a request names."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi_offline import FastAPIOffline

from leakdistill.errors import LeakDistillError, first_few
from leakdistill.parsing import Parser
from leakdistill.parsing.parser import with_alignment
from leakdistill.server import limits
from leakdistill.server.batcher import Batcher, QueueFullError
from leakdistill.server.explorer import Explorer, is_graph
from leakdistill.server.schemas import ExploreRequest, Health, ParseAnswer, ParseRequest, Problem
from leakdistill.version import __version__

_PAGES = {"/": ("index.html", "html"), "/explorer.js": ("explorer.js", "javascript")}
_PAGES["/explorer.css"] = ("explorer.css", "css")
_POLICY = {"Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:"}
_REFUSALS = {
    400: "A body that cannot be decoded at all",
    413: f"Over {limits.MAX_BYTES:,} bytes or {limits.MAX_TEXTS} texts",
    422: "Not the JSON that this route takes",
    503: f"The queue would pass {limits.MAX_QUEUED:,} sentences. Try again after Retry-After seconds",
}


class AsciiJson(JSONResponse):
    """JSON may bring in a lone surrogate, which UTF-8 cannot send back."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def make_app(parser: Parser, device: str = "auto", threads: int | None = None) -> FastAPI:
    app: FastAPI = FastAPIOffline(title="leakdistill", version=__version__, redoc_url=None)
    app.add_middleware(limits.BodyLimit)
    for kind in (RequestValidationError, LeakDistillError, QueueFullError):
        app.add_exception_handler(kind, _refuse)
    batcher = Batcher(parser, limits.MAX_QUEUED)
    refusals: dict[int | str, Any] = {n: {"model": Problem, "description": t} for n, t in _REFUSALS.items()}

    @app.post("/parse", response_model=ParseAnswer, responses=refusals)
    async def parse(request: ParseRequest) -> Response:
        """Parse sentences. There is one record for each, in order."""
        if len(request.texts) > limits.MAX_TEXTS:
            raise HTTPException(
                413, f"a request may hold {limits.MAX_TEXTS} texts, not {len(request.texts):,}"
            )
        results = await batcher.parse(request.texts)
        if request.align:
            results = await asyncio.to_thread(list, map(with_alignment, results))
        return AsciiJson({"results": [result.to_dict() for result in results]})

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however long the queue is."""
        return Health(status="ok", version=__version__, queued=batcher.held)

    _add_explorer(app, Explorer(parser.model, device, threads), batcher)
    return app


def _add_explorer(app: FastAPI, explorer: Explorer, batcher: Batcher) -> None:
    """These routes serve the explorer's own page, and are no part of the interface."""
    active = 0

    @contextmanager
    def admitted() -> Iterator[None]:
        nonlocal active
        if active == limits.MAX_EXPLORING:
            raise QueueFullError
        active += 1
        try:
            yield
        finally:
            active -= 1

    @app.post("/explorer/views", include_in_schema=False)
    async def views(request: ExploreRequest) -> Response:
        with admitted():
            given = request.text if is_graph(request.text) else (await batcher.parse([request.text]))[0]
            return AsciiJson(await asyncio.to_thread(explorer.views, given))

    @app.post("/explorer/trace", include_in_schema=False)
    async def trace(request: ExploreRequest) -> Response:
        with admitted():
            return AsciiJson(await asyncio.to_thread(explorer.trace, request.text))

    def add_page(route: str, name: str, kind: str) -> None:
        content = (Path(__file__).parent / "static" / name).read_bytes()
        app.get(route, include_in_schema=False)(lambda: Response(content, 200, _POLICY, f"text/{kind}"))

    for route, (name, kind) in _PAGES.items():
        add_page(route, name, kind)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, QueueFullError):
        return AsciiJson(
            {"detail": "the server's queue is full. Try again shortly"}, 503, {"Retry-After": "5"}
        )
    detail = str(error)
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        detail = (
            f'{first_few(faults, "; ")}. Send JSON such as {{"texts": ["It rains."]}}, as application/json'
        )
    return AsciiJson({"detail": detail}, 422)
