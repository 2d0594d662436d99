"""Finds the phrases of a description, and what it says of each.

A small bidirectional LSTM tags each word. `conceptset.training.tagger` trains it.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from conceptset.arrays import Floats, Ints

Role = Literal["wanted", "ruled out", "exception", "restriction", "mentioned"]
ROLES: tuple[Role, ...] = get_args(Role)
FOLDER = Path(__file__).parent / "tagger_model"
#: A word's ending is hashed into so many buckets, which tell an unknown word's kind.
ENDINGS = 2_000
#: Places in the tagger's first output; its second has one for each of ROLES.
OUTSIDE, BEGINS, CONTINUES = range(3)
_TOKEN = re.compile(r"[^\W_]+|\n\s*\n|\n|[^\w\s]")


@dataclass(frozen=True)
class Statement:
    text: str
    role: Role
    confidence: float = 1.0
    #: Statements that stand side by side in one list share this number.
    group: int = 0


def normalized(text: str) -> str:
    """The same for any letter case, Unicode form and line ending."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return "\n".join(folded.translate(_PLAIN).splitlines())


_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2022", "''\"\"---")


def tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def token_ids(found: Sequence[re.Match[str]], words: dict[str, int]) -> Ints:
    """For each token: its word (0 if unknown), and its ending."""
    texts = [re.sub(r"\n\s*\n", "\u00b6", each[0]).replace("\n", "\u21b5") for each in found]
    return np.array([(words.get(t, 0), zlib.crc32(t[-3:].encode()) % ENDINGS) for t in texts])


def tag(description: str) -> list[Statement]:
    text = normalized(description)
    if not (found := tokens(text)):
        return []
    places, roles = _tagger().run(token_ids(found, _tagger().words))
    return decode(text, found, places, roles)


def decode(
    text: str, found: Sequence[re.Match[str]], places: Floats, roles: Floats
) -> list[Statement]:
    """`places` and `roles` are each token's probabilities."""
    spans: list[list[int]] = []
    for at, token in enumerate(found):
        if places[at, OUTSIDE] < 0.5 and "\n" not in token[0]:
            if spans and spans[-1][1] == at and places[at, CONTINUES] >= places[at, BEGINS]:
                spans[-1][1] += 1
            else:
                spans.append([at, at + 1])
    said: list[Statement] = []
    group = last = 0
    for begin, end in spans:
        chances = roles[begin:end].mean(axis=0)
        role = ROLES[chances.argmax()]
        between = {token[0] for token in found[last:begin]}
        group += not (said and said[-1].role == role and between <= {",", "/", "and", "or", "nor"})
        words = text[found[begin].start() : found[end - 1].end()].strip(" ,.;:-(*")
        said.append(Statement(words, role, float(chances.max()), group))
        last = end
    return [each for each in said if each.text]


class _Tagger:
    def __init__(self) -> None:
        import onnxruntime

        listed = (FOLDER / "words.txt").read_text("utf-8").split("\n")
        self.words = {word: number for number, word in enumerate(listed)}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(FOLDER / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def run(self, ids: Ints) -> tuple[Floats, Floats]:
        places, roles = self._session.run(None, {"ids": ids[None].astype(np.int64)})
        return places[0], roles[0]


_tagger = cache(_Tagger)
