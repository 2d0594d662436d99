"""What routes ask for in their parameters. All are async, which spares a trip to a thread."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from conceptset.proposal.proposer import Proposer
from conceptset.store.saved.database import SavedWork
from conceptset.store.snapshot import Snapshot

from .callers import Identity
from .live import Served


def served_for(request: Request) -> Served:
    """Fixed at first use, so that one answer never mixes two snapshots."""
    request.scope.setdefault("served", request.app.state.live.served)
    return request.scope["served"]


async def _snapshot(request: Request) -> Snapshot:
    return served_for(request).snapshot


async def _proposer(request: Request) -> Proposer:
    return served_for(request).proposer


async def _store_folder(request: Request) -> Path:
    return request.app.state.live.store.path


async def _caller(request: Request) -> Identity:
    return request.user


async def _author(request: Request) -> str:
    if not request.user.may_write:
        raise HTTPException(403, "Your token may only read. Ask for one that may write.")
    return request.user.name


async def saved_work(request: Request) -> SavedWork:
    return request.app.state.saved


async def _saved_to_change(
    request: Request, saved: Annotated[SavedWork, Depends(saved_work)]
) -> SavedWork:
    # Checked here, so that a route that changes saved work cannot forget to.
    if request.method not in ("GET", "HEAD"):
        await _author(request)
    return saved


CurrentSnapshot = Annotated[Snapshot, Depends(_snapshot)]
CurrentProposer = Annotated[Proposer, Depends(_proposer)]
StoreFolder = Annotated[Path, Depends(_store_folder)]
Caller = Annotated[Identity, Depends(_caller)]
Author = Annotated[str, Depends(_author)]
Saved = Annotated[SavedWork, Depends(_saved_to_change)]
#: For a POST that changes nothing.
SavedToRead = Annotated[SavedWork, Depends(saved_work)]
