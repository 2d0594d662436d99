"""The concept sets of a running WebAPI."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from conceptset.errors import InputError
from conceptset.formats.atlas import sets_from_json
from conceptset.formats.files import MAX_BYTES, check_limit, decode, parse_json
from conceptset.formats.imported import ImportedSet


def fetch_sets(url: str, token: str | None) -> list[ImportedSet]:
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        raise InputError("The library's URL is malformed. Write https://host/WebAPI.") from None
    headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
    with httpx.Client(base_url=base, headers=headers, timeout=120) as client:
        listed = _get(client, "conceptset")
        if not isinstance(listed, list) or not all(
            isinstance(entry, dict) and isinstance(entry.get("id"), int) for entry in listed
        ):
            raise InputError("The library's URL lists no concept sets. It should end in /WebAPI.")

        def fetch(entry: dict[str, Any]) -> ImportedSet:
            path = f"conceptset/{entry['id']}"
            document = [{**entry, "expression": _get(client, f"{path}/expression")}]
            return sets_from_json(document, path, path)[0]

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(fetch, sorted(listed, key=lambda entry: entry["id"])))


def _get(client: httpx.Client, path: str) -> Any:
    shown = str(client.base_url.copy_with(userinfo=b"", query=None).join(path))
    data = bytearray()
    try:
        with client.stream("GET", path) as response:
            if response.status_code in (401, 403):
                raise InputError(f"{shown} refused access. Give a token that may read sets.")
            if not response.is_success:
                raise InputError(
                    f"{shown} answered {response.status_code}. Give the address of a running "
                    "WebAPI, ending in /WebAPI."
                )
            for chunk in response.iter_bytes():
                data += chunk
                check_limit(len(data), MAX_BYTES, "bytes", shown)
    except httpx.HTTPError as error:
        # The error's own text can quote a header, and so the token.
        cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise InputError(f"{shown} cannot be reached ({cause}). Check the address.") from None
    return parse_json(decode(bytes(data), shown), shown)
