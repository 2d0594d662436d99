"""A log line and a latency for every request, and the metrics that Prometheus scrapes."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptset.store.saved.database import SavedWork

from .live import Live
from .routing import Route

#: Names the folder through which several workers add up their figures.
SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
#: Logged only when they fail. The page's files have no route, and count as "other".
QUIET = ("/health", "/metrics", "other")
#: As nginx counts a request that its client gave up before there was an answer.
CLIENT_LEFT = 499

LATENCY = Histogram(
    "conceptset_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.001, 0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)

log = logging.getLogger(__name__)
router = APIRouter(tags=["status"], route_class=Route)


class RequestLog:
    """Middleware. It logs the route's pattern, not the address, which can hold what users typed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), CLIENT_LEFT

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noting_status)
        except Exception:
            status = 500
            raise
        finally:
            # The loop sends the reply first.
            asyncio.get_running_loop().call_soon(
                _record, scope, status, time.perf_counter() - started
            )


def _record(scope: Scope, status: int, seconds: float) -> None:
    # An idle connection keeps its last scope, which must not keep a replaced snapshot.
    served = scope.pop("served", None)
    method = scope["method"] if scope["method"] in METHODS else "other"
    route = _pattern(scope)
    LATENCY.labels(method, route, status).observe(seconds)
    if route in QUIET and status < 400:
        return
    fields = {
        "method": method,
        "route": route,
        "status": status,
        "milliseconds": round(seconds * 1000, 1),
        "caller": scope["user"].name if "user" in scope else None,
        "snapshot": served.snapshot.id if served else None,
    }
    log.info("%(method)s %(route)s %(status)s %(milliseconds)s ms", fields, extra=fields)


def _pattern(scope: Scope) -> str:
    """A route does not know the prefixes that it was included under. They precede its match."""
    route = scope.get("route")
    own = route and re.search(route.path_regex.pattern.removeprefix("^"), scope["path"])
    return scope["path"][: own.start()] + route.path if route and own else "other"


class _StoreMetrics(Collector):
    def __init__(self, live: Live, saved: SavedWork) -> None:
        self._live, self._saved = live, saved

    def collect(self) -> Iterator[Metric]:
        snapshot = self._live.served.snapshot
        yield GaugeMetricFamily(
            "conceptset_snapshot_age_seconds",
            "Age of the snapshot being served.",
            time.time() - snapshot.manifest.created_at.timestamp(),
        )
        yield GaugeMetricFamily(
            "conceptset_snapshot_refused",
            "1 while the store's current snapshot cannot be used and an older one is served.",
            self._live.problem is not None,
        )
        yield GaugeMetricFamily(
            "conceptset_saved_work_failing",
            "1 if the saved work failed when it was last read or last written.",
            self._saved.problem is not None,
        )
        if record := self._live.store.last_refresh():
            refresh = GaugeMetricFamily(
                "conceptset_last_refresh_timestamp_seconds",
                "When the last refresh reached its outcome.",
                labels=["outcome"],
            )
            refresh.add_metric([record.outcome], record.at.timestamp())
            yield refresh


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """Latency, the snapshot's age and the last refresh's outcome, for Prometheus."""
    registry = CollectorRegistry()
    registry.register(_StoreMetrics(request.app.state.live, request.app.state.saved))
    if SHARED_METRICS_VARIABLE in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(LATENCY)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
