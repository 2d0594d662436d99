"""Runs the application under uvicorn, in this process or in several workers."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from conceptset.errors import InputError
from conceptset.progress import configure_logging
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import list_tokens
from conceptset.store.snapshots import Store

from .app import create_app
from .identity import Authenticator
from .live import open_whole
from .monitoring import SHARED_METRICS_VARIABLE
from .settings import ServeSettings

SHUTDOWN_SECONDS = 25
#: Longer than clients and proxies keep an idle connection, so that they close it and we do not.
KEEP_ALIVE_SECONDS = 120
WORKER_START_SECONDS = 120

log = logging.getLogger(__name__)


def serve(settings: ServeSettings) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests under way."""
    # Checked here, so that a fault is one message and not one from each worker.
    open_whole(Store(settings.store)).close()
    _check_access(settings)
    with _bind(settings.host, settings.port) as listener:
        config = uvicorn.Config(
            partial(_start_worker, settings, _address(listener)),
            factory=True,
            workers=settings.workers,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=WORKER_START_SECONDS,
        )
        if settings.workers == 1:
            config.load()
            # uvicorn raises the signal again once it has stopped. That is no failure.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        else:
            with tempfile.TemporaryDirectory(prefix="conceptset-metrics-") as folder:
                os.environ[SHARED_METRICS_VARIABLE] = folder
                Multiprocess(config, sockets=[listener]).run()


def _start_worker(settings: ServeSettings, address: str) -> FastAPI:
    configure_logging(settings.log_format)
    gc.freeze()  # Collections then skip the libraries' objects, and pause for far less time.
    # A small request waits this long for a busy thread each time that it wants the interpreter.
    sys.setswitchinterval(0.0005)
    # A request's matrices are small, and idle BLAS threads spin on the cores of other requests.
    threadpool_limits(1, "blas")
    app = create_app(settings)
    log.info("Serving snapshot %s at %s", app.state.live.served.snapshot.id, address)
    return app


def _check_access(settings: ServeSettings) -> None:
    saved = open_saved_work(settings.store, settings.database)
    Authenticator(settings, saved)
    has_token = any(token.revoked_at is None for token in list_tokens(saved))
    saved.close()
    if not (settings.trusts_local_callers or has_token or settings.oidc_issuer):
        raise InputError(
            f"On {settings.host} every caller must authenticate, and nobody could. Make a token "
            "with `conceptset tokens create NAME`, or set oidc_issuer and oidc_audience."
        )


def _bind(host: str, port: int) -> socket.socket:
    """A socket that does not listen yet: callers are refused until a worker is ready."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from None
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
