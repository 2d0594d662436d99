"""Trains the tagger of descriptions on descriptions/, which are model-labelled.

    pip install '.[train]' && python -m conceptset.training.tagger

It writes conceptset/reading/tagger_model, and prints how well it tags a tenth that it held out.
"""

import json
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from torch import nn

from conceptset.catalogue.entries import shipped_entries
from conceptset.progress import track
from conceptset.reading import tagger
from conceptset.reading.tagger import ROLES, Pieces, Statement, normalized, tokens, windows
from conceptset.search.encoder import TOKENIZER_FILE, find_encoder
from conceptset.training.tagger_network import Network

EPOCHS, BATCH_PIECES = 10, 1_000
#: Beside the pieces of the texts' and the catalogue's words, it keeps so many of the commonest.
COMMON_PIECES = 7_000
#: How often a phrase is swapped for another, and two texts are joined.
SWAPPED, JOINED = 0.25, 0.15
IGNORED = -100
_HEADINGS = (r"## \1\n", r"### \1\n\n", r"**\1.** ", r"**\1:** ", r"**\1**\n", r"\1: ", r"\1\n")
_ROLE_OF = dict(zip("+-!=~", range(len(ROLES)), strict=True))
_MARK = re.compile(r"\{([-+!=~])([^{}]*)\}")


def marked_texts() -> list[str]:
    paths = sorted((Path(__file__).parent / "descriptions").glob("*.jsonl"))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    return [normalized(json.loads(line)["text"]) for line in lines]


def labelled(marked: str, pieces: Pieces) -> np.ndarray:
    """Three rows: each piece's id and, for a token's first, its place in a phrase and its role."""
    parts, found, labels = _MARK.split(marked), [], []
    for number, text in enumerate(parts):
        for place, token in enumerate(tokens(text) if number % 3 != 1 else ()):
            found.append(token)
            inside = tagger.CONTINUES if place else tagger.BEGINS
            labels.append(
                (inside, _ROLE_OF[parts[number - 1]]) if number % 3 else (tagger.OUTSIDE, IGNORED)
            )
    ids, firsts = pieces.of(found)
    rows = np.full((3, len(ids)), IGNORED)
    rows[0], rows[1:, firsts] = ids, np.transpose(labels)
    return rows


def varied(marked: str, texts: list[str], phrases: list[str], draw: random.Random) -> str:
    """So that a role is learnt from the words around a phrase, not from its own or its place."""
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


def write_tokenizer(texts: list[str]) -> list[int]:
    """The encoder's, less the rare words that none of the texts has. Gives the ids that stay."""
    tokenizer = Tokenizer.from_file(find_encoder() / TOKENIZER_FILE)
    tokenizer.truncation = tokenizer.padding = None
    used = {piece for each in tokenizer.compile().encode_batch(texts) for piece in each.ids}
    document = json.loads(tokenizer.to_str())
    kept = {
        number: piece
        for piece, number in sorted(document["model"]["vocab"].items(), key=lambda pair: pair[1])
        if number < COMMON_PIECES or number in used or len(piece.lstrip("#")) == 1
    }
    document["model"]["vocab"] = {piece: number for number, piece in enumerate(kept.values())}
    (tagger.FOLDER / "tokenizer.json").write_text(json.dumps(document), "utf-8")
    return list(kept)


def batches(texts: list[str], names: list[str]) -> Iterator[list[np.ndarray]]:
    """Of every epoch in turn. Texts of like length share one."""
    draw, pieces = random.Random(0), Pieces()
    phrases = [match[2] for text in texts for match in _MARK.finditer(text) if match[1] != "="]
    phrases += draw.sample(names, len(phrases) // 4)
    for _ in range(EPOCHS):
        rows = [labelled(varied(text, texts, phrases, draw), pieces) for text in texts]
        found: list[list[np.ndarray]] = [[]]
        for each in sorted(rows, key=lambda each: each.shape[1] + 4 * draw.random()):
            if each.shape[1] * len(found[-1]) > BATCH_PIECES or len(found[-1]) == 48:
                found.append([])
            found[-1].append(each)
        yield from draw.sample(found, len(found))


def train(network: Network, steps: list[list[np.ndarray]]) -> None:
    pretrained = list(network.layers.parameters())
    new = [each for name, each in network.named_parameters() if not name.startswith("layers")]
    optimizer = torch.optim.AdamW([{"params": pretrained}, {"params": new}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [2e-4, 2e-3], len(steps), pct_start=0.06, anneal_strategy="linear"
    )
    for batch in track(steps, "Training the tagger"):
        # A few fixed lengths, for which the kernels are compiled once.
        length = -(-max(each.shape[1] for each in batch) // 4) * 4
        padded = np.tile([[0], [IGNORED], [IGNORED]], (len(batch), 1, length))
        for number, each in enumerate(batch):
            padded[number, :, : each.shape[1]] = each
        labels = torch.tensor(padded[:, 1:]).unbind(1)
        losses = [
            nn.functional.cross_entropy(logits[:, :length].transpose(1, 2), true, reduction="sum")
            for logits, true in zip(
                network.logits(torch.tensor(windows(padded[:, 0]))), labels, strict=True
            )
        ]
        optimizer.zero_grad()
        torch.stack(losses).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 300)
        optimizer.step()
        schedule.step()


def export(network: Network) -> None:
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(
            network.eval(),
            (torch.ones((1, 2, 5), dtype=torch.int64),),
            whole := Path(folder) / "model.onnx",
            input_names=["ids"],
            dynamic_axes={"ids": {1: "windows", 2: "pieces"}},
            dynamo=False,
        )
        # Seven bits, because eight overflow on a processor without VNNI.
        quantize_dynamic(
            whole,
            tagger.FOLDER / "model.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
        )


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
    texts, entries = marked_texts(), shipped_entries()
    names = [
        normalized(each.name) for each in entries if not re.search(r"[,(]| or | and ", each.name)
    ]
    network = Network(
        write_tokenizer([*texts, *(" ".join([each.name, *each.also]) for each in entries)])
    )
    train(network, list(batches([text for number, text in enumerate(texts) if number % 10], names)))
    export(network)
    print(agreement(texts[::10]))


if __name__ == "__main__":
    main()
