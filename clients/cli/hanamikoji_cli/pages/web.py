"""Serving the pages over HTTP. Nothing here changes the arena."""

from hashlib import sha256
from urllib.parse import quote, urlencode

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from hanamikoji_cli.pages.cache import Cache
from hanamikoji_cli.pages.health import Health
from hanamikoji_cli.pages.page import HOME, Page
from hanamikoji_cli.pages.rendering import CONTENT_SECURITY_POLICY, Site, parts_of, render
from hanamikoji_cli.pages.wheel import wheel, wheel_name

_HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": CONTENT_SECURITY_POLICY,
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_FOOTER = "These pages keep themselves up to date. Times are in UTC."


def web_app(cache: Cache, health: Health, *, has_reviews: bool) -> Starlette:
    async def show(request: Request) -> Response:
        path = request.path_params["path"]
        kind, _, name = path.removesuffix("/").partition("/")
        whole = HOME if path in ("", "index.html") else Page(kind, name)
        if kind.endswith("games"):
            whole = whole._replace(before=request.query_params.get("before", ""))
        # live.js sets this header.
        fetched, is_down = await cache.get(whole, is_poll="x-poll" in request.headers)
        page = whole._replace(part=min(_part_asked_for(request), parts_of(fetched.content)))
        # Links are relative, so that a proxy can serve all this under any path.
        root = "../" * path.count("/") or "./"

        def href(other: Page) -> str | None:
            return root + _url(other) if has_reviews or other.kind != "reviews" else None

        if (key := (page.part, root, is_down)) not in fetched.html:
            site = Site(href, _FOOTER, is_live=True, is_down=is_down)
            fetched.html[key] = render(page, fetched.content, site)
        return _response(request, fetched.html[key], fetched.status)

    async def show_health(_request: Request) -> Response:
        text, status = ("ok", 200) if await health.is_good() else ("the arena is down", 503)
        return PlainTextResponse(f"{text}\n", status, _HEADERS | {"cache-control": "no-store"})

    def send_wheel(_request: Request) -> Response:
        return Response(wheel(), headers=_HEADERS, media_type="application/octet-stream")

    return Starlette(
        routes=[
            Route("/health", show_health),
            Route(f"/wheel/{wheel_name()}", send_wheel),
            Route("/{path:path}", show),
        ],
        middleware=[Middleware(GZipMiddleware, compresslevel=3)],
    )


def _part_asked_for(request: Request) -> int:
    number = request.query_params.get("page", "")[:9]
    return max(1, int(number)) if number.isdecimal() else 1


def _url(page: Page) -> str:
    path = "" if page.whole == HOME else page.kind
    path += f"/{quote(page.name, safe='')}" if page.name else ""
    query = {"page": page.part if page.part > 1 else "", "before": page.before}
    given = urlencode({key: value for key, value in query.items() if value})
    return f"{path}?{given}" if given else path


def _response(request: Request, html: bytes, status: int) -> Response:
    headers = _HEADERS | {"etag": f'W/"{sha256(html).hexdigest()[:32]}"'}
    if status == 200 and request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return Response(html, status, headers, media_type="text/html")
