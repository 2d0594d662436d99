"""The part of OHDSI's WebAPI that ATLAS needs for concept sets, answered from the snapshot."""

from fastapi import APIRouter

from . import atlas2, concept_sets, expressions, lookups, recommended, sources, vocabulary

router = APIRouter(prefix="/WebAPI", tags=["WebAPI"])
router.include_router(recommended.router)
for module in (expressions, lookups, vocabulary):
    router.include_router(module.router, prefix=f"/vocabulary/{sources.SOURCE_KEY}")
    router.include_router(module.router, prefix="/vocabulary", include_in_schema=False)
router.include_router(concept_sets.router)
router.include_router(atlas2.router)
router.include_router(sources.router)
