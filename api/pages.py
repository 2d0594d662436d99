"""The page and the API's documentation, as static files that need no other host."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

PAGE = Path(__file__).with_name("page")


def add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def documentation() -> FileResponse:
        return FileResponse(PAGE / "docs.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    # Only its copy of Swagger UI: its own page has an inline script, which our policy forbids.
    app.mount("/docs", StaticFiles(packages=[("fastapi_offline", "static")]))

    describe = app.openapi

    def describe_with_token() -> dict[str, Any]:
        # Tokens are checked by middleware, which FastAPI cannot see.
        schema = describe()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema | {"security": [{}, {"token": []}]}

    app.openapi = describe_with_token  # type: ignore[method-assign]
