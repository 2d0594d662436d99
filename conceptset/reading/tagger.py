"""Finds the phrases of a description, and what it says of each.

A small fine-tuned transformer tags each word. `conceptset.training.tagger` trains it.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from tokenizers import Tokenizer

from conceptset.arrays import Floats, Ints
from conceptset.odds import softmax

Role = Literal["wanted", "ruled out", "exception", "restriction", "mentioned"]
ROLES: tuple[Role, ...] = get_args(Role)
FOLDER = Path(__file__).parent / "tagger_model"
#: The most word pieces that attend to each other. An LSTM carries a heading's sense further.
WINDOW = 128
#: A longer word is known by its first and last pieces.
MAX_PIECES = 4
#: Places in the tagger's first output; its second has one for each of ROLES.
OUTSIDE, BEGINS, CONTINUES = range(3)
#: Two phrases side by side are of one list, unless they are less likely than this to share a role.
LEAST_AGREEMENT = 0.02
_BETWEEN_ITEMS = frozenset((",", "/", "and", "or", "nor"))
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


class Pieces:
    """Splits tokens into the word pieces that the network knows."""

    def __init__(self, folder: Path = FOLDER) -> None:
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def of(self, found: Sequence[re.Match[str]]) -> tuple[Ints, Ints]:
        """The pieces' ids, and the place of each token's first."""
        # The tokenizer drops line ends, which say much in a list.
        words = [re.sub(r"\n\s*\n", "\u00a7", each[0]).replace("\n", "\u00b6") for each in found]
        ids: list[int] = []
        firsts = []
        for encoding in self._tokenizer.encode_batch(words):
            begin, *own, end = encoding.ids
            ids = ids or [begin]
            firsts.append(len(ids))
            ids += own if len(own) <= MAX_PIECES else [*own[: MAX_PIECES - 1], own[-1]]
        return np.array([*ids, end]), np.array(firsts)


def windows(ids: Ints) -> Ints:
    """The last axis as equal windows, padded with zeros."""
    count = -(-ids.shape[-1] // WINDOW)
    padding = [(0, 0)] * (ids.ndim - 1) + [(0, -ids.shape[-1] % count)]
    return np.pad(ids, padding).reshape(*ids.shape[:-1], count, -1)


def tag(description: str) -> list[Statement]:
    text = normalized(description)
    if not (found := tokens(text)):
        return []
    return decode(text, found, *_tagger().run(found))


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
    lists: list[list[tuple[str, Floats]]] = []
    last = 0
    for begin, end in spans:
        chances = roles[begin:end].mean(axis=0)
        is_next = lists and {token[0] for token in found[last:begin]} <= _BETWEEN_ITEMS
        if not is_next or chances @ lists[-1][-1][1] < LEAST_AGREEMENT:
            lists.append([])
        words = text[found[begin].start() : found[end - 1].end()].strip(" ,.;:-(*")
        lists[-1].append((words, chances))
        last = end
    said = []
    for group, items in enumerate(lists):
        # The items of a list have one role, which those nearest to its cue know best.
        log_chances = np.log([chances + 1e-4 for _, chances in items]).sum(axis=0)
        chances = softmax(log_chances / len(items) ** 0.5)
        role = ROLES[chances.argmax()]
        said += [Statement(words, role, float(chances.max()), group) for words, _ in items if words]
    return said


class _Tagger:
    def __init__(self) -> None:
        import onnxruntime

        self._pieces = Pieces()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(FOLDER / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def run(self, found: Sequence[re.Match[str]]) -> tuple[Floats, Floats]:
        ids, firsts = self._pieces.of(found)
        places, roles = self._session.run(None, {"ids": windows(ids[None]).astype(np.int64)})
        return places[0, firsts], roles[0, firsts]


_tagger = cache(_Tagger)
