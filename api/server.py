"""Runs the application under uvicorn, in this process or in several workers."""

import gc
import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
from contextlib import closing, suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from conceptset.errors import InputError, StoreError
from conceptset.progress import configure_logging
from conceptset.store.permissions import is_open_to_others, keep_private
from conceptset.store.saved.database import saved_work_at
from conceptset.store.saved.tokens import PREFIX, list_tokens
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store

from .accounts import can_tell_accounts
from .app import create_app
from .connections import Connection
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
    store = Store(settings.store)
    keep_private(store.path)
    # Checked here, so that a fault is one message and not one from each worker.
    open_whole(store, Snapshot.require_current)
    if is_open_to_others(store.path):
        log.warning("Other accounts can open %s. Have its owner run `chmod 700` on it.", store.path)
    _check_access(settings)
    needs_link = settings.trusts_local_callers and not can_tell_accounts()
    link_token = PREFIX + secrets.token_urlsafe(32) if needs_link else None
    with _bind(settings.host, settings.port) as listener:
        config = uvicorn.Config(
            partial(_start_worker, settings, _address(listener), link_token),
            factory=True,
            workers=settings.workers,
            http=Connection,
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


def _start_worker(settings: ServeSettings, address: str, link_token: str | None) -> FastAPI:
    configure_logging(settings.log_format)
    gc.freeze()  # Collections then skip the libraries' objects, and pause for far less time.
    # A small request waits this long for a busy thread each time that it wants the interpreter.
    sys.setswitchinterval(0.0005)
    # A request's matrices are small, and idle BLAS threads spin on the cores of other requests.
    threadpool_limits(1, "blas")
    app = create_app(settings, link_token)
    link = f"{address}/?token={link_token}" if link_token else address
    log.info("Serving snapshot %s at %s", app.state.live.served.snapshot.id, link)
    return app


def _check_access(settings: ServeSettings) -> None:
    has_other_way = bool(settings.trusts_local_callers or settings.oidc_issuer)
    with closing(saved_work_at(settings.store, settings.database)) as saved:
        Authenticator(settings, saved)
        try:
            has_token = any(token.revoked_at is None for token in list_tokens(saved))
        except StoreError as error:
            if not has_other_way:
                raise
            log.error("%s Until then, only what needs no saved work is served.", error)
    if not (has_other_way or has_token):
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
