"""Lists of concepts as JSON, written a column at a time and streamed when they are long.

orjson needs a dict for each concept, and so takes nearly three times as long over a broad search.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from conceptset.arrays import Ints, Rows
from conceptset.formats.write.atlas import concepts_json
from conceptset.vocabulary.concepts import Vocabulary

from .limits import check_reply

Result = TypeVar("Result")

_BLOCK_ROWS = 4_000
_JSON = "application/json"
_NOTHING = pa.scalar("")


@dataclass(frozen=True)
class Shape:
    """How a route describes concepts, and which of its keys are the id, the name and the code."""

    describe: Callable[[Vocabulary, Rows], list[dict[str, Any]]]
    own_keys: tuple[str, str, str]


CONCEPT = Shape(concepts_json, ("CONCEPT_ID", "CONCEPT_NAME", "CONCEPT_CODE"))


async def run(work: Callable[[], Result], *, is_brief: bool) -> Result:
    """Brief work takes less time than the trip to a thread. Other work must not block the loop."""
    return work() if is_brief else await run_in_threadpool(work)


def concepts_reply(
    vocabulary: Vocabulary,
    rows: Rows,
    more: Callable[[slice], pa.Array] | None = None,
    *,
    shape: Shape = CONCEPT,
    then: Sequence[dict[str, Any]] = (),
) -> Response:
    """A JSON list of the rows, followed by `then`. `more` gives further `members` for a slice."""
    check_reply(len(rows))

    def objects(block: slice) -> memoryview:
        return _objects(vocabulary, rows[block], more(block) if more else _NOTHING, shape)

    return list_reply(len(rows), objects, then)


def list_reply(
    size: int, write: Callable[[slice], bytes | memoryview], then: Sequence[dict[str, Any]] = ()
) -> Response:
    """A JSON list. `write` gives a slice of its entries, each followed by a comma."""
    closing = orjson.dumps(then)[1:]

    def block(begin: int) -> bytes | memoryview:
        entries = write(slice(begin, end := min(begin + _BLOCK_ROWS, size)))
        return entries if then or end < size else entries[:-1]

    async def pieces() -> AsyncIterator[bytes | memoryview]:
        yield b"["
        for begin in range(0, size, _BLOCK_ROWS):
            yield await run_in_threadpool(block, begin)
        yield closing

    if size > _BLOCK_ROWS:
        return StreamingResponse(pieces(), media_type=_JSON)
    return Response(b"".join([b"[", block(0) if size else b"", closing]), media_type=_JSON)


def members(fields: dict[str, Any]) -> bytes:
    """The fields as JSON text that can follow others inside an object."""
    return b"," + orjson.dumps(fields)[1:-1]


def written_once(keys: Ints, write: Callable[[Ints], list[bytes]]) -> pa.Array:
    """A text for each key, where `write` is given only the distinct keys."""
    encoded = pa.array(keys).dictionary_encode()
    return pa.array(write(encoded.dictionary.to_numpy()), pa.string()).take(encoded.indices)


def _objects(
    vocabulary: Vocabulary, rows: Rows, more: pa.Array | pa.Scalar, shape: Shape
) -> memoryview:
    """One object for each row, each followed by a comma."""

    def shared(alike: Rows) -> list[bytes]:
        return [
            b'"' + members({k: v for k, v in concept.items() if k not in shape.own_keys})
            for concept in shape.describe(vocabulary, alike)
        ]

    id_key, name_key, code_key = shape.own_keys
    taken = pa.array(rows)
    pieces = (
        pa.scalar(f'{{"{id_key}":', pa.string()),
        pa.array(vocabulary.ids[rows]).cast(pa.string()),
        pa.scalar(f',"{name_key}":"', pa.string()),
        _escaped(vocabulary.concepts["concept_name"].chunk(0).take(taken)),
        pa.scalar(f'","{code_key}":"', pa.string()),
        _escaped(vocabulary.concepts["concept_code"].chunk(0).take(taken)),
        written_once(vocabulary.first_alike[rows], shared),
        more,
        pa.scalar("},", pa.string()),
    )
    return _bytes_of(pc.binary_join_element_wise(*pieces, _NOTHING))


def _escaped(texts: pa.Array) -> pa.Array:
    """The texts as they stand between JSON's quotes. Few need any change."""
    data = np.frombuffer(_bytes_of(texts), np.uint8)
    special = np.flatnonzero((data < ord(" ")) | (data == ord('"')) | (data == ord("\\")))
    if not len(special):
        return texts
    changed = np.zeros(len(texts), bool)
    changed[np.searchsorted(_offsets(texts), special, side="right") - 1] = True
    escaped = [orjson.dumps(text)[1:-1] for text in texts.filter(changed).to_pylist()]
    return pc.replace_with_mask(texts, changed, pa.array(escaped, pa.string()))


def _offsets(texts: pa.Array) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)


def _bytes_of(texts: pa.Array) -> memoryview:
    """All the texts of a newly made array, end to end."""
    return memoryview(texts.buffers()[2])[: _offsets(texts)[-1]]
