"""Trains the tagger of descriptions on descriptions/, which are model-labelled.

    pip install '.[train]' && python -m conceptset.training.tagger

It writes conceptset/reading/tagger_model, and prints how well it tags a tenth that it held out.
"""

import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import nn

from conceptset.catalogue.entries import shipped_entries
from conceptset.reading import tagger
from conceptset.reading.tagger import ROLES, Statement, normalized, token_ids, tokens
from conceptset.search.encoder import TOKENIZER_FILE, Encoder, find_encoder

EPOCHS, BATCH_TOKENS = 50, 1_500
#: Beside the texts' own words it knows so many of the commonest, by the encoder's vectors.
COMMON_WORDS, DIMENSIONS, HIDDEN = 9_000, 96, 112
#: How often a phrase is swapped for another, a word is hidden, and two texts are joined.
SWAPPED, HIDDEN_WORDS, JOINED = 0.3, 0.06, 0.15
IGNORED = -100
_HEADINGS = (r"## \1\n", r"### \1\n\n", r"**\1.** ", r"**\1:** ", r"**\1**\n", r"\1: ", r"\1\n")
_ROLE_OF = dict(zip("+-!=~", range(len(ROLES)), strict=True))
_MARK = re.compile(r"\{([-+!=~])([^{}]*)\}")


class Network(nn.Module):
    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.tensor(vectors, dtype=torch.int8))
        self.words = nn.Linear(DIMENSIONS, 96)
        self.endings = nn.Embedding(tagger.ENDINGS, 32)
        self.dropout = nn.Dropout(0.25)
        self.lstm = nn.LSTM(128, HIDDEN, 2, batch_first=True, bidirectional=True, dropout=0.25)
        self.places, self.roles = nn.Linear(2 * HIDDEN, 3), nn.Linear(2 * HIDDEN, len(ROLES))
        nn.init.normal_(self.endings.weight, std=0.3)

    def logits(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        vectors = self.get_buffer("vectors")[ids[..., 0]].float() / 25
        inputs = torch.cat([self.words(vectors), self.endings(ids[..., 1])], dim=-1)
        states = self.dropout(self.lstm(self.dropout(inputs))[0])
        return self.places(states), self.roles(states)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(each.softmax(dim=-1) for each in self.logits(ids))


def marked_texts() -> list[str]:
    paths = sorted((Path(__file__).parent / "descriptions").glob("*.jsonl"))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    return [normalized(json.loads(line)["text"]) for line in lines]


def labelled(marked: str, words: dict[str, int]) -> np.ndarray:
    """For each token: its ids, its place in a phrase, and the phrase's role."""
    pieces, rows = _MARK.split(marked), []
    for number, text in enumerate(pieces):
        if number % 3 != 1 and (found := tokens(text)):
            labels = np.tile([tagger.OUTSIDE, IGNORED], (len(found), 1))
            if number % 3:
                labels[:] = tagger.CONTINUES, _ROLE_OF[pieces[number - 1]]
                labels[0, 0] = tagger.BEGINS
            rows.append(np.hstack([token_ids(found, words), labels]))
    return np.vstack(rows)


def varied(marked: str, texts: list[str], phrases: list[str], draw: random.Random) -> str:
    """So that a role is learnt from the words around a phrase, and not from its own, or its place."""
    if draw.random() < JOINED and "\n" not in marked and len(other := draw.choice(texts)) < 200:
        pair = [re.sub(r"\.?\s*$", ".", each, count=1) for each in (marked, other)]
        if all(not each.startswith("{") for each in pair):
            marked = draw.choice([" ", "\n", "\n\n"]).join(draw.sample(pair, 2))
    # Pages set their sections and lists in many ways.
    if draw.random() < 0.5:
        marked = re.sub(r"(?m)^#+ (.+)\n+", draw.choice(_HEADINGS), marked)
    if draw.random() < 0.4:
        marked = re.sub(r"(?m)^\**([a-z ]{3,30})[:.]\** ", draw.choice(_HEADINGS), marked)
    if draw.random() < 0.5 and "{!" not in marked:
        sections = re.split(r"\n\n(?=#|\*\*)", marked)
        marked = "\n\n".join([sections[0], *draw.sample(sections[1:], len(sections) - 1)])
    if draw.random() < 0.3:
        marked = marked.rstrip(".") or marked

    def swap(match: re.Match[str]) -> str:
        is_swapped = match[1] != "=" and draw.random() < SWAPPED
        return f"{{{match[1]}{draw.choice(phrases)}}}" if is_swapped else match[0]

    return _MARK.sub(swap, marked)


def word_vectors(texts: list[str], names: list[str]) -> tuple[list[str], np.ndarray]:
    folder = find_encoder()
    common = json.loads((folder / TOKENIZER_FILE).read_bytes())["model"]["vocab"]
    common = [word for word in sorted(common, key=common.get) if re.fullmatch("[a-z]{2,}", word)]
    plain = [_MARK.sub(r"\2", text) for text in texts]
    uses = Counter(word for text in plain + names for word in re.findall(r"[^\W_]+|[^\w\s]", text))
    own = sorted(word for word, count in uses.items() if count > 1)
    words = list(dict.fromkeys(["", "\u00b6", "\u21b5", *own, *common[:COMMON_WORDS]]))
    vectors = PCA(DIMENSIONS, whiten=True, random_state=0).fit_transform(
        Encoder(folder).encode(words)
    )
    # The encoder takes all marks and small words for much the same, but they are the grammar.
    is_grammar = np.array([len(word) <= 3 for word in words])
    vectors[is_grammar] += np.random.default_rng(0).normal(size=(is_grammar.sum(), DIMENSIONS))
    return words, np.rint(vectors * 25).clip(-127, 127)


def train(texts: list[str], words: dict[str, int], network: Network, names: list[str]) -> None:
    draw = random.Random(0)
    phrases = [match[2] for text in texts for match in _MARK.finditer(text) if match[1] != "="]
    phrases += draw.sample(names, len(phrases) // 3)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    for epoch in range(EPOCHS):
        rows = [labelled(varied(text, texts, phrases, draw), words) for text in texts]
        rows.sort(key=lambda each: len(each) + draw.random())
        batches: list[list[np.ndarray]] = [[]]
        for each in rows:
            if len(each) * len(batches[-1]) > BATCH_TOKENS or len(batches[-1]) == 32:
                batches.append([])
            batches[-1].append(each)
        optimizer.param_groups[0]["lr"] = 4e-3 * (1 - epoch / EPOCHS) + 1e-4
        for batch in draw.sample(batches, len(batches)):
            padded = torch.tensor([words["\u21b5"], 0, IGNORED, IGNORED]).repeat(
                len(batch), len(batch[-1]), 1
            )
            for number, each in enumerate(batch):
                padded[number, : len(each)] = torch.tensor(each)
            padded[..., 0] *= torch.rand(padded.shape[:2]) > HIDDEN_WORDS
            losses = [
                nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="sum")
                for logits, labels in zip(
                    network.logits(padded[..., :2]), padded[..., 2:].unbind(-1), strict=True
                )
            ]
            optimizer.zero_grad()
            torch.stack(losses).sum().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 200)
            optimizer.step()


def agreement(texts: list[str]) -> str:
    """Of the saved tagger with the marks, on the phrases that ask for something."""
    true: set[tuple[int, str, str]] = set()
    found: set[tuple[int, str, str]] = set()
    for number, marked in enumerate(texts):
        marks = [Statement(each[2], ROLES[_ROLE_OF[each[1]]]) for each in _MARK.finditer(marked)]
        for listed, said in ((true, marks), (found, tagger.tag(_MARK.sub(r"\2", marked)))):
            listed |= {(number, each.text, each.role) for each in said if each.role != "mentioned"}
    right, roles = len(true & found), {each[:2] for each in true} & {each[:2] for each in found}
    return (
        f"{len(texts)} texts, {len(true)} phrases: precision {right / len(found):.3f}, "
        f"recall {right / len(true):.3f}, right role where the phrase is {right / len(roles):.3f}"
    )


def main() -> None:
    torch.manual_seed(0)
    texts = marked_texts()
    names = [
        normalized(entry.name)
        for entry in shipped_entries()
        if not re.search(r"[,(]| or | and ", entry.name)
    ]
    words, vectors = word_vectors(texts, names)
    network = Network(vectors)
    learnt = [text for number, text in enumerate(texts) if number % 10]
    train(learnt, {word: number for number, word in enumerate(words)}, network, names)
    tagger.FOLDER.mkdir(exist_ok=True)
    (tagger.FOLDER / "words.txt").write_text("\n".join(words), "utf-8")
    torch.onnx.export(
        network.eval(),
        (torch.zeros((1, 5, 2), dtype=torch.int64),),
        tagger.FOLDER / "model.onnx",
        input_names=["ids"],
        dynamic_axes={"ids": {1: "tokens"}},
        dynamo=False,
    )
    print(agreement(texts[::10]))


if __name__ == "__main__":
    main()
