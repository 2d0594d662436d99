"""The part of OHDSI's WebAPI that ATLAS needs for concept sets, answered from the snapshot."""

from fastapi import APIRouter

from . import (
    atlas2,
    concept_sets,
    expressions,
    lookups,
    recommended,
    resolving,
    search,
    sources,
    vocabulary,
)

#: The busiest. They go first among the application's own, since each included router slows a match.
DIRECT_ROUTES = [*recommended.router.routes, *resolving.router.routes, *search.router.routes]

router = APIRouter(prefix="/WebAPI", tags=["WebAPI"])
for prefix in (f"/vocabulary/{sources.SOURCE_KEY}", "/vocabulary"):
    for module in (expressions, vocabulary, lookups):
        router.include_router(
            module.router, prefix=prefix, include_in_schema=prefix != "/vocabulary"
        )
router.include_router(concept_sets.router)
router.include_router(atlas2.router)
router.include_router(sources.router)
