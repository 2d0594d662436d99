"""A library of concept sets: a file, a folder, a PhenotypeLibrary checkout or a WebAPI."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import orjson

from conceptset.errors import InputError
from conceptset.formats.atlas import sets_from_json
from conceptset.formats.files import MAX_BYTES, check_limit, decode, parse_json, read_file
from conceptset.formats.imported import ImportedSet, NoSetsError, unknown_ids
from conceptset.formats.reader import read_sets, set_files
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

log = logging.getLogger(__name__)


def read_library(
    location: Path | str, vocabulary: Vocabulary, token: str | None = None
) -> list[ImportedSet]:
    """The distinct, non-empty sets, in order of file name or WebAPI id.

    Cohort definitions repeat their sets: equal ones count once, under the first name.
    """
    if str(location).lower().startswith(("http://", "https://")):
        found: Iterable[ImportedSet] = _from_webapi(str(location), token)
    else:
        found = _from_files(Path(location).expanduser(), vocabulary)
    distinct: dict[frozenset[Item], ImportedSet] = {}
    for concept_set in found:
        if concept_set.items:
            distinct.setdefault(frozenset(concept_set.items), concept_set)
    if incomplete := sum(bool(unknown_ids(vocabulary, each)) for each in distinct.values()):
        log.info("%d of %d sets name concepts that the vocabulary lacks", incomplete, len(distinct))
    return list(distinct.values())


def _from_files(path: Path, vocabulary: Vocabulary) -> Iterator[ImportedSet]:
    if not path.is_dir():
        yield from read_sets(read_file(path), path.name, vocabulary)
        return
    names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
    is_empty = True
    for name in set_files(names):
        try:
            yield from read_sets(read_file(path / name), name, vocabulary)
            is_empty = False
        except NoSetsError as error:
            log.warning("Skipped in the library: %s", error)
    if is_empty:
        raise InputError(f"{path} holds no concept set. Give a folder of ATLAS exports.")


def _from_webapi(url: str, token: str | None) -> list[ImportedSet]:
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


def save_library(sets: Sequence[ImportedSet], folder: Path) -> None:
    """Keep the sets in a snapshot, with all that an audit needs of their files."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sets.json").write_bytes(orjson.dumps(sets, option=orjson.OPT_NON_STR_KEYS))


def load_library(folder: Path) -> list[ImportedSet]:
    return [
        ImportedSet(
            name=saved["name"],
            items=tuple(Item(**item) for item in saved["items"]),
            source=saved["source"],
            details={int(concept_id): each for concept_id, each in saved["details"].items()},
            rejected=tuple(saved["rejected"]),
            unknown_codes=tuple(saved["unknown_codes"]),
            notes=tuple(saved["notes"]),
        )
        for saved in orjson.loads((folder / "sets.json").read_bytes())
    ]
