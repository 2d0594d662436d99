"""Examples that the vocabulary itself supplies, so that a site needs no library to start.

Source-code categories show what belongs together across branches. Composed titles ("A or B",
"A excluding B") show what a name asks for: a library has too few of those to learn it from.
"""

from collections.abc import Callable, Iterator

import numpy as np

from conceptset.arrays import Rows
from conceptset.model.brief import FINDING_DOMAINS
from conceptset.model.evidence import Evidence
from conceptset.model.examples import Example, known_set

#: A phenotype is rarely a larger branch than this.
MAX_BRANCH = 250
ATTEMPTS = 8
#: Two words are opposites if they alone tell this many pairs of siblings apart.
OPPOSITE = 3


class Groupings:
    def __init__(self, evidence: Evidence, random: np.random.Generator) -> None:
        self._evidence, self._vocabulary, self._random = evidence, evidence.vocabulary, random
        vocabulary = evidence.vocabulary
        rows = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
        is_finding = vocabulary.domains.among(rows, FINDING_DOMAINS)
        rows = rows[is_finding] if is_finding.any() else rows
        self._roots = rows[vocabulary.descendants.degrees(rows) <= MAX_BRANCH]
        self._chances = np.cumsum(self._appeal(self._roots))

    @property
    def roots(self) -> int:
        return len(self._roots)

    def examples(self, count: int) -> Iterator[Example]:
        """About `count` examples; fewer where the vocabulary has too little structure."""
        kinds: list[Callable[[int], Example | None]] = [
            self._branch, self._branch, self._category, self._category, self._union, self._union,
            self._exclusion, self._one_side, self._broader,
        ]  # fmt: skip
        for number in range(count if len(self._roots) else 0):
            for draw in self._random.random(ATTEMPTS) * self._chances[-1]:
                root = int(self._roots[np.searchsorted(self._chances, draw)])
                if example := kinds[number % len(kinds)](root):
                    yield example
                    break

    def _appeal(self, rows: Rows) -> np.ndarray:
        """People build sets around concepts that are much used and have subtypes."""
        use = 1 + np.log1p(self._evidence.usage[rows])
        return use**2 * np.minimum(self._vocabulary.descendants.degrees(rows), 12)

    def _pick(self, rows: Rows, count: int = 1) -> list[int]:
        appeal = self._appeal(rows)
        return self._random.choice(
            rows, min(count, len(rows)), False, appeal / appeal.sum()
        ).tolist()

    def _under(self, *rows: int) -> Rows:
        return self._vocabulary.descendants.union(np.array(rows, int))

    def _below(self, row: int) -> Rows:
        return self._under(row)[self._under(row) != row]

    def _name(self, row: int) -> str:
        synonyms = self._vocabulary.synonyms.of(row)
        if len(synonyms) and self._random.random() < 0.4:
            return self._vocabulary.synonym_names[self._random.choice(synonyms)].as_py()
        return self._vocabulary.names(np.array([row]))[0]

    def _own_words(self, row: int, other: int) -> str:
        """The words of one name that another lacks: "neonatal" of "Neonatal jaundice"."""
        own, others = (
            name.lower().split() for name in self._vocabulary.names(np.array([row, other]))
        )
        return " ".join(word for word in own if word not in others) or " ".join(own)

    def _example(self, name: str, members: Rows, *seeds: int) -> Example:
        truth = known_set(self._evidence, name, members)
        if seeds:
            return Example("grow", np.array(seeds), name, truth)
        if len(truth.tops) > 2 and self._random.random() < 0.25:
            return Example("complete", truth.tops[::2], name, truth)
        return Example("grow", truth.tops[:1], name, truth)

    def _branch(self, root: int) -> Example:
        return self._example(self._name(root), self._under(root))

    def _category(self, root: int) -> Example | None:
        categories = self._evidence.names.categories
        if not len(held := categories.of_concept.of(root)):
            return None
        category = int(self._random.choice(held))
        concepts = categories.concepts.of(category)
        # Catch-all codes map to broad concepts, which the category does not mean as a whole.
        sizes = self._vocabulary.descendants.degrees(concepts)
        concepts = concepts[sizes <= max(len(self._under(root)), 10)]
        name = categories.table["name"][category].as_py() or self._name(root)
        if name.lower().startswith("other"):
            return None
        return self._example(name, self._under(*concepts))

    def _union(self, root: int) -> Example | None:
        vocabulary = self._vocabulary
        near = vocabulary.children.union(vocabulary.parents.of(root))
        if self._random.random() < 0.5:
            near = vocabulary.children.union(vocabulary.ancestors.of(root))
        near = near[
            (vocabulary.descendants.degrees(near) <= MAX_BRANCH) & vocabulary.is_standard[near]
        ]
        near = np.setdiff1d(near, np.append(self._under(root), vocabulary.ancestors.of(root)))
        if not len(near):
            return None
        others = self._pick(near, self._random.choice([1, 1, 1, 2, 3]))
        shorten = self._random.random() < 0.4
        names = [self._own_words(row, root) if shorten else self._name(row) for row in others]
        return self._example(" or ".join([*names, self._name(root)]), self._under(root, *others))

    def _exclusion(self, root: int) -> Example | None:
        if not len(below := self._below(root)):
            return None
        left_out = self._pick(below, self._random.choice([1, 1, 2, 3]))
        phrases = [self._own_words(row, root) for row in left_out]
        named = [
            any(set(phrase.split()) <= set(name.lower().split()) for phrase in phrases)
            for name in self._vocabulary.names(below)
        ]
        members = np.setdiff1d(self._under(root), self._under(*left_out, *below[named]))
        return self._example(f"{self._name(root)} excluding {', '.join(phrases)}", members, root)

    def _one_side(self, root: int) -> Example | None:
        """A title such as "acute X" asks for X less its opposite, and keeps what is neither."""
        words, below = self._evidence.names.words, self._below(root)
        if not len(children := self._vocabulary.children.of(root)):
            return None
        [child] = self._pick(children)
        of_child, of_root = (words.name_words(np.array([row]))[1] for row in (child, root))
        qualifiers = np.setdiff1d(of_child, of_root)
        owners, used = words.name_words(below)
        is_opposite = (words.contrast(used, qualifiers) >= OPPOSITE).any(axis=1)
        is_opposite &= ~np.isin(used, np.append(of_child, of_root))
        opposed = np.setdiff1d(owners[is_opposite], owners[np.isin(used, qualifiers)])
        left_out = np.setdiff1d(self._under(*below[opposed]), self._under(child))
        if not len(left_out):
            return None
        return self._example(self._name(child), np.setdiff1d(self._under(root), left_out), root)

    def _broader(self, root: int) -> Example | None:
        if not len(below := self._below(root)):
            return None
        seeds = self._pick(below, self._random.choice([1, 1, 2, 3]))
        return self._example(self._name(root), self._under(root), *seeds)
