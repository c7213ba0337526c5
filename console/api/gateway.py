"""What every request passes first, whether it is for a page, its websocket or the API."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from console.api.problems import problem
from console.api.site import Site

# Streamlit and Plotly need inline styles, eval and blobs. What matters is that no other host is allowed.
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'self'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Frame-Options": "SAMEORIGIN",  # not DENY: the dependency graph is a frame of our own
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_READS = ("GET", "HEAD", "OPTIONS")
_CLOSED = ("/_stcore/metrics",)


class Gateway:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")  # a cached Pass is a wrong one
            await send(message)

        scope = self._under_base_path(scope)
        refusal = self._refusal(scope)
        if refusal is None and scope["path"] == self._site.base_path and scope.get("method") in _READS:
            # Streamlit's own redirect would name the scheme and host that the proxy used.
            home = f"{scope['path']}/?{scope['query_string'].decode('latin-1')}".removesuffix("?")
            return await RedirectResponse(home)(scope, receive, send_with_headers)
        if refusal is None:
            return await self._app(scope, receive, send_with_headers)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        return await problem(*refusal)(scope, receive, send_with_headers)

    def _under_base_path(self, scope: Scope) -> Scope:
        """So that a health check or pipeline on this machine need not know the proxy's sub-path."""
        base, path = self._site.base_path, scope["path"]
        if f"{path}/".startswith(f"{base}/"):
            return scope
        return {**scope, "path": base + path, "raw_path": base.encode() + scope["raw_path"]}

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._site.allows_host(host):
            return 400, "The console does not answer to this Host name. To reach it so, set public_url in qpi.toml."
        if scope["path"].removeprefix(self._site.base_path) in _CLOSED:
            return 404, "There is nothing at this address. Metrics are at /api/v1/metrics."
        if scope.get("method") in _READS:
            return None
        # Streamlit would ask an outside service for this machine's address before it refused such a websocket.
        if origin is None:
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            foreign = not self._site.allows_origin(origin, host)
        if foreign:
            return 403, "This request comes from another site's page. Behind a proxy, set public_url in qpi.toml."
        return None
