"""What the benchmark asks of both sides."""

import random

import numpy as np

from conceptset.vocabulary.expression import Item, resolve

#: Sets are drawn evenly on a log scale, from one concept to this many. No search finds more.
LARGEST = 50_000


class Requests:
    """Seeded requests, sized like real sets."""

    def __init__(self, snapshot):
        self._vocabulary, self._search = snapshot.vocabulary, snapshot.search
        self._draw = random.Random(0)
        standard = np.flatnonzero(self._vocabulary.is_standard & self._vocabulary.is_valid)
        sizes = self._vocabulary.descendants.degrees(standard)
        self._by_size, self._sizes = standard[np.argsort(sizes, kind="stable")], np.sort(sizes)

    def branch(self, largest=LARGEST):
        """A concept with about as many descendants as a number drawn on a log scale."""
        size = min(largest, self._sizes[-1]) ** self._draw.random()
        end = np.searchsorted(self._sizes, size, side="right")
        begin = min(np.searchsorted(self._sizes, size * 0.7), end - 1)
        return int(self._by_size[self._draw.randrange(begin, end)])

    def items(self):
        """One branch, up to four smaller ones, and up to three exclusions from the first."""
        draw, ids = self._draw, self._vocabulary.ids
        below = self._vocabulary.descendants.of(main := self.branch())
        others = [self.branch(len(below) ** 0.5) for _ in range(draw.randint(0, 4))]
        excluded = {draw.choice(below) for _ in range(draw.randint(0, 3))} - {main}
        mapped = draw.random() < 0.1
        return [
            Item(int(ids[row]), True, row in excluded, mapped) for row in [main, *others, *excluded]
        ]

    def seeds(self, resolved):
        items = self.items()
        if resolved:
            return self._vocabulary.ids[resolve(self._vocabulary, items)].tolist()
        return [item.concept_id for item in items if not item.excluded]

    def search_text(self):
        """A code, a name, one or two of its words, or only their first few letters."""
        draw = self._draw
        while True:
            row = [self.branch()]
            (name,), (code,) = self._vocabulary.names(row), self._vocabulary.codes(row)
            words = name.split()
            part = " ".join(words[draw.randrange(len(words)) :][: draw.randint(1, 2)])
            text = draw.choice([code, name, part, part[:-2], part[: draw.randint(2, 4)]])
            if len(text) >= 2 and len(self._search.containing(text)) <= LARGEST:
                return text

    def query(self, row):
        """A seed, with a name that is not the seed's own and a description of one line."""
        below = self._vocabulary.descendants.of(row)
        name, part = self._vocabulary.names([row, self._draw.choice(below)])
        ruled_out = f", excluding {part.lower()}" if part != name else ""
        return {
            "seeds": [int(self._vocabulary.ids[row])],
            "name": f"{name} (broad)",
            "description": f"Patients with {name.lower()}{ruled_out}.",
        }
