"""Variable-mapping projects: upload a dictionary, answer questions, take the mapping away."""

from fastapi import APIRouter

from . import mapping, projects, steps

router = APIRouter(tags=["study variables"])
for part in (projects, steps, mapping):
    router.include_router(part.router, prefix="/v1/variables/projects")
