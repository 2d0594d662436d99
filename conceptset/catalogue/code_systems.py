"""From an entry's code patterns to the standard concepts that those codes speak for."""

import numpy as np
import pyarrow.compute as pc

from conceptset.arrays import NO_ROWS, Flags, Ints, Links, Rows, among, distinct, joined
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.relations import equivalents

CODE_SYSTEMS = ("ICD10CM", "ICD10", "ICD10PCS")
WIDE_CLASSES = ("ICD10 Chapter", "ICD10 Block")
#: A branch is taken if at least this share of the codes that map into it are the entry's.
LEAST_SHARE = 0.6
#: A code with several targets, or one that says "other", may map to a far broader concept. So a
#: branch has to be borne out by one of the entry's codes for every so many of its concepts.
CONCEPTS_PER_CODE = 25


class CodeSystem:
    """One of the site's ICD vocabularies. A code is known by its place in alphabetical order."""

    def __init__(self, vocabulary: Vocabulary, vocabulary_id: str) -> None:
        self._vocabulary = vocabulary
        rows = vocabulary.code_rows
        places = np.flatnonzero(vocabulary.vocabularies.among(rows, [vocabulary_id]))
        codes = vocabulary.concepts["concept_code"].take(rows[places])
        is_code = pc.match_substring_regex(codes, r"^[A-Z0-9]{3}[A-Z0-9.]*$").to_numpy()
        is_code &= ~vocabulary.classes.among(rows[places], WIDE_CLASSES)
        self._rows: Rows = rows[places[is_code]]
        # With their padding of spaces, no key would begin another.
        padded = vocabulary.code_keys[places[is_code]]
        self._keys = np.char.rstrip(padded).astype(padded.dtype)
        self._letters = self._keys.view(np.uint8).reshape(-1, self._keys.itemsize)
        #: Where the longer codes that begin with each code end.
        self._ends: Ints = np.searchsorted(self._keys, np.char.add(self._keys, b"\xff"))
        self._is_own = np.zeros(len(vocabulary), bool)
        self._is_own[rows[places]] = True

        codes, targets = equivalents(vocabulary, self._rows)
        self._targets = Links.from_pairs(codes, targets, len(self._rows))[0]
        owners, above = vocabulary.ancestors.pairs(targets)
        #: From a code to every concept into whose branch it maps.
        self._branches = Links.from_distinct_pairs(codes[owners], above, len(self._rows))
        self._codes_in_branch = np.bincount(self._branches.targets, minlength=len(vocabulary))

    def __len__(self) -> int:
        return len(self._rows)

    def codes(self, patterns: str) -> Ints:
        """A heading is among them only if all the codes under it are."""
        taken, barred = (
            joined(
                self._match(each.lstrip("!"))
                for each in patterns.split()
                if is_barred == (each[0] == "!")
            )
            for is_barred in (False, True)
        )
        taken = taken[~among(barred, taken)]
        under = np.searchsorted(taken, self._ends[taken]) - np.arange(len(taken))
        return taken[under == self._ends[taken] - taken]

    def concepts(self, codes: Ints, tolerated: Ints) -> tuple[Rows, Rows]:
        """The branches that the codes stand for, and the broader concepts that they also map to.

        The `tolerated` codes count neither for a branch nor against it.
        """
        vocabulary, targets = self._vocabulary, self._targets.union(codes)
        targets = targets[vocabulary.is_current(targets)]
        own = self._count(codes, targets)
        others = self._codes_in_branch[targets] - self._count(np.union1d(codes, tolerated), targets)
        is_meant = own >= LEAST_SHARE * (own + others)
        is_meant &= vocabulary.descendants.degrees(targets) <= CONCEPTS_PER_CODE * own
        members = vocabulary.subtree(targets[is_meant])
        members = members[vocabulary.is_standard[members]]
        return self.with_headings(members), targets[~is_meant]

    def _match(self, pattern: str) -> Ints:
        low, _, high = pattern.replace(".", "").encode().partition(b"-")
        start = low.partition(b"?")[0]
        begin, end = np.searchsorted(self._keys, [start, (high or start) + b"\xff"])
        fits: Flags = np.ones(max(end - begin, 0), bool)
        for place in range(len(start), len(low)):
            letters = self._letters[begin:end, place]
            fits &= letters > 0 if low[place] == ord("?") else letters == low[place]
        return begin + np.flatnonzero(fits)

    def _count(self, codes: Ints, concepts: Rows) -> Ints:
        """How many of the codes map into each concept's branch."""
        reached = np.sort(self._branches.pairs(codes)[1])
        return np.searchsorted(reached, concepts, "right") - np.searchsorted(reached, concepts)

    def with_headings(self, members: Rows) -> Rows:
        """Where the codes are standard, a heading whose codes are all members is one too."""
        vocabulary, added = self._vocabulary, members
        while len(added):
            parents = vocabulary.parents.union(added)
            parents = parents[self._is_own[parents] & vocabulary.is_current(parents)]
            parents = parents[~among(members, parents)]
            owners, children = vocabulary.children.pairs(parents)
            added = parents[np.bincount(owners, ~among(members, children), len(parents)) == 0]
            members = distinct(np.append(members, added)) if len(added) else members
        return members if len(members) else NO_ROWS
