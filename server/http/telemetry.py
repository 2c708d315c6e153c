"""A span, a timing and a log line for each request, named by route since paths hold keys."""

import logging
import os
import time
from importlib.util import find_spec

from opentelemetry import metrics, propagate, trace
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from store.errors import SetupError

log = logging.getLogger(__name__)

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
_FAULT = {"code": "internal_error", "content": "The shop had a fault. It is safe to try again."}

_tracer = trace.get_tracer("shopkeeper")
_duration = metrics.get_meter("shopkeeper").create_histogram(
    "http.server.request.duration",
    unit="s",
    explicit_bucket_boundaries_advisory=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10),
)


def configure_telemetry() -> None:
    """Export over OTLP/HTTP when the standard variables name an endpoint."""
    # ADK would otherwise put whole prompts, with names and addresses, in its spans.
    os.environ.setdefault("ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS", "false")
    names = (f"OTEL_EXPORTER_OTLP_{signal}ENDPOINT" for signal in ("", "TRACES_", "METRICS_"))
    if not any(map(os.environ.get, names)):
        return
    if not find_spec("opentelemetry.exporter"):
        raise SetupError('Exporting telemetry needs an extra: pip install ".[otel]"')
    # The SDK is slow to import, and most shops export nothing.
    from google.adk.telemetry.setup import maybe_set_otel_providers
    from opentelemetry.sdk.resources import Resource

    os.environ.setdefault("OTEL_SERVICE_NAME", "shopkeeper")
    maybe_set_otel_providers(otel_resource=Resource.create())


def flush_telemetry() -> None:
    for provider in (trace.get_tracer_provider(), metrics.get_meter_provider()):
        if flush := getattr(provider, "force_flush", None):
            flush(2000)


class Observed:
    """Also the last stop for a fault, so that no exception's text reaches a caller or a span."""

    def __init__(self, app: ASGIApp, logs_requests: bool) -> None:
        self._app, self._logs_requests = app, logs_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
        headers = Headers(scope=scope)
        parent = propagate.extract(headers) if "traceparent" in headers else None
        with _tracer.start_as_current_span(method, parent, trace.SpanKind.SERVER) as span:
            try:
                await self._app(scope, receive, send_noting_status)
            except Exception:
                log.exception("A request failed")
                span.set_status(trace.StatusCode.ERROR)
                if not status:
                    await JSONResponse(_FAULT, 500)(scope, receive, send_noting_status)
            route = _route(scope)
            facts: dict[str, str | int] = {
                "http.request.method": method,
                "http.route": route,
                "http.response.status_code": status,
            }
            seconds = time.perf_counter() - started
            span.update_name(f"{method} {route}".strip())
            span.set_attributes(facts)
            _duration.record(seconds, facts)
            if self._logs_requests and route not in ("/healthz", "/readyz"):
                log.info("request", extra={"fields": facts | {"ms": round(seconds * 1000, 1)}})


def _route(scope: Scope) -> str:
    """The matched route's template. FastAPI records its own routes, but not Starlette's."""
    endpoint = scope.get("endpoint")
    plain = (
        r for r in scope["app"].routes if endpoint and getattr(r, "endpoint", None) is endpoint
    )
    return getattr(scope.get("route") or next(plain, None), "path", "")
