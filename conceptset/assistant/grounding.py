"""From what a model recalls to concepts of this vocabulary. What does not exist here is dropped."""

from collections.abc import Sequence

import numpy as np

from conceptset.arrays import NO_ROWS, Flags, Ints, Rows, among, joined
from conceptset.assistant.replies import Part, Recollection
from conceptset.catalogue.mapping import Mapper
from conceptset.reading.phrases import Phraser
from conceptset.reading.sources import Sources

#: So many phrases are searched for, and each gives so many concepts by words and by meaning.
MAX_SEARCHES, FOUND = 40, 3
MAX_BODY_PARTS = 8


class Grounder:
    def __init__(self, sources: Sources) -> None:
        self._vocabulary, self._phraser = sources.vocabulary, Phraser(sources)
        self.mapper = Mapper(sources.vocabulary, sources.names)

    def ground(self, parts: Sequence[Part], name: str = "") -> tuple[Rows, Rows]:
        """The members, and the doubtful concepts."""
        members, doubtful = [], []
        for part in parts:
            sure, unsure = self.mapper.map(part.entry(name))
            if any(map(self.knows, part.concepts)):
                # A code maps to more than was named, unless it is itself the standard concept.
                named, _ = self.mapper.map(part.without_codes().entry(name))
                is_meant = among(named, sure) | self.is_exact(sure)
                sure, unsure = sure[is_meant], joined([unsure, sure[~is_meant]])
            members.append(sure)
            doubtful += [unsure, self.named(part.maybe_concepts)]
        return self._current(joined(members)), self._current(joined(doubtful))

    def named(self, names: Sequence[str]) -> Rows:
        """The concepts with just these names, and their descendants."""
        return joined(self.mapper.map(Part(concepts=(name,)).entry(""))[0] for name in names)

    def is_exact(self, rows: Rows) -> Flags:
        """Codes and ingredients say just what is meant, but a name brings its whole branch."""
        return ~self._vocabulary.vocabularies.among(rows, ["SNOMED"])

    def knows(self, name: str) -> bool:
        return len(self.mapper.called(name)) > 0

    def search(self, recalled: Recollection, domains: Ints) -> Rows:
        """What is called nearly as the model says: its memory of names is not exact."""
        names = [
            name
            for part in recalled.parts
            for name in (*part.concepts, *part.excepted, *part.maybe_concepts)
        ]
        drugs = (name for part in recalled.parts for name in part.ingredients)
        texts = [*recalled.search, *names, *(name for name in drugs if not self.knows(name))]
        found = [NO_ROWS]
        for phrase in self._phraser.phrases(texts[:MAX_SEARCHES]) if texts else ():
            searched = self._phraser.searched(phrase, domains)
            found += [searched.by_terms[:FOUND], searched.by_meaning[:FOUND]]
        return self._current(np.unique(np.concatenate(found)))

    def cousins(self, members: Rows) -> Rows:
        """ICD-10-PCS puts the operation above the body part, so its hierarchy keeps these apart."""
        vocabulary = self._vocabulary
        codes = vocabulary.codes(members[vocabulary.vocabularies.among(members, ["ICD10PCS"])])
        patterns = {f"{code[:2]}?{code[3]}" for code in codes if len(code) > 3}
        if len(patterns) > MAX_BODY_PARTS:
            return NO_ROWS
        return vocabulary.tops(self.ground([Part(icd10pcs=" ".join(patterns))])[0])

    def _current(self, rows: Rows) -> Rows:
        return rows[self._vocabulary.is_current(rows)]
