"""A draft as numbered, indented lines, and the set that a model's changes to those make of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.assistant.lines import MAX_LINES, is_heading
from conceptset.catalogue.code_systems import CODE_SYSTEMS
from conceptset.formats.write.scripts import one_line
from conceptset.vocabulary.concepts import Vocabulary

MAX_NAME = 160
#: The words that tell the members of a mixed branch from the others are sought in so many names.
SAMPLED, MAX_TELLING = 300, 5


@dataclass(eq=False)
class PromptLine:
    row: int
    name: str
    code: str
    #: The concept and what lies under it, but for the branches that have their own lines.
    own: Rows
    #: + in the draft, - out of it, or ~ for a heading of both.
    mark: str
    parent: "PromptLine | None" = None
    children: list["PromptLine"] = field(default_factory=list)

    def walk(self) -> Iterator["PromptLine"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def above(self) -> list["PromptLine"]:
        return [*self.parent.above, self.parent] if self.parent else []


def lay_out(vocabulary: Vocabulary, rows: Rows, members: Rows) -> list[list[PromptLine]]:
    """The lines of one outline or two, in order. A concept stands under one of its ancestors."""
    lines = {line.row: line for line in _lines(vocabulary, rows, members)}
    size = dict(zip(rows.tolist(), vocabulary.descendants.degrees(rows).tolist(), strict=True))
    for line in sorted(lines.values(), key=lambda each: (each.code, each.name.casefold())):
        above = [
            lines[row]
            for row in vocabulary.ancestors.of(line.row).tolist()
            if row in lines and size[row] > size[line.row]
        ]
        if above:
            line.parent = min(
                above, key=lambda each: (each.mark == "-" != line.mark, size[each.row])
            )
            line.parent.children.append(line)
    roots = [line for line in lines.values() if not line.parent]
    roots.sort(key=lambda each: (each.code, each.mark == "-", each.name.casefold()))
    ordered = [line for root in roots for line in root.walk()]
    if len(ordered) <= MAX_LINES:
        return [ordered]
    half = len(ordered) // 2
    middle = min(
        range(half // 2, half + half // 2), key=lambda at: (len(ordered[at].above), abs(at - half))
    )
    return [ordered[:middle], ordered[middle:]]


def as_text(vocabulary: Vocabulary, lines: Sequence[PromptLine], members: Rows) -> list[str]:
    shown, texts = set(lines), []
    for number, line in enumerate(lines, 1):
        above = [each for each in line.above if each in shown]
        name = _shortened(line.name, above[-1].name) if above else line.name
        label = f"{line.code} {name[:MAX_NAME]}".strip()
        texts.append(
            f"{number} {' ' * len(above)}{line.mark} {label}{_hidden(vocabulary, line, members)}"
        )
    return texts


def _lines(vocabulary: Vocabulary, rows: Rows, members: Rows) -> Iterator[PromptLine]:
    is_coded = vocabulary.vocabularies.among(rows, CODE_SYSTEMS).tolist()
    for row, name, code, has_code, heads in zip(
        rows.tolist(),
        vocabulary.names(rows),
        vocabulary.codes(rows),
        is_coded,
        is_heading(vocabulary, rows).tolist(),
        strict=True,
    ):
        branch = vocabulary.subtree(np.array([row]))
        branch = branch[vocabulary.is_current(branch)]
        below = vocabulary.descendants.union(rows[among(branch, rows) & (rows != row)])
        is_in = among(members, _telling(vocabulary, branch) if heads else np.array([row]))
        mark = "+" if is_in.all() else "~" if is_in.any() else "-"
        code = one_line(code).split()[-1] if has_code and code.strip() else ""
        yield PromptLine(row, one_line(name), code, branch[~among(below, branch)], mark)


def _telling(vocabulary: Vocabulary, rows: Rows) -> Rows:
    return rows[~is_heading(vocabulary, rows)]


def _shortened(name: str, parent: str) -> str:
    """Without the words with which its parent's name begins too."""
    words, others = name.split(), parent.replace(",", "").split()
    pairs = zip(words, others, strict=False)
    same = len(list(takewhile(lambda pair: pair[0].rstrip(",") == pair[1], pairs)))
    is_worth_it = same == len(others) and 1 < same < len(words)
    return " ".join(["..", *words[same:]]) if is_worth_it else name


def _hidden(vocabulary: Vocabulary, line: PromptLine, members: Rows) -> str:
    """How many concepts a line stands for beside its own, and which of them are in."""
    rows = _telling(vocabulary, line.own[line.own != line.row])
    is_in = among(members, rows)
    if not len(rows):
        return ""
    if is_in.all() or not is_in.any():
        mark, word = ("+", "in") if is_in.all() else ("-", "out")
        return f" [{len(rows)}]" if mark == line.mark else f" [{len(rows)} {word}]"
    counts = f"{is_in.sum()} of {len(rows)} in"
    fewer = is_in if 2 * is_in.sum() <= len(rows) else ~is_in
    if line.code and fewer.sum() <= MAX_TELLING:
        codes = " ".join(sorted(vocabulary.codes(rows[fewer])))
        return f" [{counts}: {codes if fewer is is_in else f'all but {codes}'}]"
    inside, outside = (_words(vocabulary, rows[side]) for side in (is_in, ~is_in))
    only, never = (
        [(word, share) for word, share in one.items() if word not in other][:MAX_TELLING]
        for one, other in ((inside, outside), (outside, inside))
    )
    how = ""
    if only or never:
        is_only = bool(only) and (not never or only[0][1] >= never[0][1])
        words = " ".join(word for word, _ in (only if is_only else never))
        how = f", {'those with' if is_only else 'not those with'}: {words}"
    return f" [{counts}{how}]"


def _words(vocabulary: Vocabulary, rows: Rows) -> dict[str, float]:
    """The share of the names that has each word, commonest first."""
    names = vocabulary.names(rows[:: len(rows) // SAMPLED + 1])
    counts = Counter(
        word for name in names for word in dict.fromkeys(re.findall(r"\w[\w.-]*\w", name))
    )
    return {word: count / len(names) for word, count in counts.most_common()}
