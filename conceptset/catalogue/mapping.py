"""Maps an entry onto a site's vocabulary."""

from collections.abc import Iterable
from functools import lru_cache

from conceptset.arrays import NO_ROWS, Flags, Rows, among, joined
from conceptset.catalogue.code_systems import CODE_SYSTEMS, CodeSystem
from conceptset.catalogue.entries import Entry
from conceptset.search.names import SOURCE_NAME, NameIndex
from conceptset.search.tokens import NOT, terms_of
from conceptset.vocabulary.concepts import FINDING_DOMAINS, QUALIFYING_DOMAINS, Vocabulary
from conceptset.vocabulary.drugs import ProductFilter, is_ingredient

REMEMBERED_NAMES = 50_000


class Mapper:
    def __init__(self, vocabulary: Vocabulary, names: NameIndex) -> None:
        self._vocabulary, self._names = vocabulary, names
        present = set(vocabulary.vocabularies.names).intersection(CODE_SYSTEMS)
        self._systems = {name: CodeSystem(vocabulary, name) for name in sorted(present)}
        self.called = lru_cache(REMEMBERED_NAMES)(self._concepts_called)

    def map(self, entry: Entry) -> tuple[Rows, Rows]:
        """The entry's members here, and the concepts on which lists disagree."""
        if entry.ingredients:
            members = self._products(entry, entry.ingredients)
            doubtful = self._products(entry, entry.maybe_ingredients)
        else:
            members, doubtful = self._by_codes(entry)
            tests = NO_ROWS
            if entry.components:
                tests = self._names.lab_tests.measuring(entry.components, entry.specimens)
            named = self._branches(entry, entry.concepts)
            if not (len(members) or len(tests) or len(named)):
                return NO_ROWS, NO_ROWS
            # A code may be coarser than the entry. Where all its concepts are here, they know best.
            if len(named) and all(len(self._branches(entry, [each])) for each in entry.concepts):
                doubtful, members = joined([doubtful, members]), members[self._is_coded(members)]
            members = joined([members, tests, named])
            barred = joined([self._branches(entry, entry.excepted), self._denied(entry, members)])
            # Codes that are standard themselves say exactly what they mean.
            members = members[self._is_coded(members) | ~among(barred, members)]
        return members, doubtful[~among(members, doubtful)]

    def with_headings(self, members: Rows) -> Rows:
        """Where the codes are standard, a heading is a member just if all its codes are."""
        is_heading = self._is_coded(members) & (self._vocabulary.children.degrees(members) > 0)
        members = members[~is_heading]
        for system in self._systems.values():
            members = system.with_headings(members)
        return members

    def _by_codes(self, entry: Entry) -> tuple[Rows, Rows]:
        written = {
            "ICD10CM": (entry.icd10cm, entry.maybe),
            "ICD10": (entry.icd10cm if entry.icd10 is None else entry.icd10, entry.maybe),
            "ICD10PCS": (entry.icd10pcs, entry.maybe_pcs),
        }
        members, doubtful = [], []
        for name, system in self._systems.items():
            sure, unsure = (system.codes(each) if each else NO_ROWS for each in written[name])
            if len(sure) or len(unsure):
                meant, broader = system.concepts(sure, unsure)
                members.append(meant)
                doubtful += [broader, system.concepts(unsure, sure)[0]]
        return joined(members), joined(doubtful)

    def _branches(self, entry: Entry, names: Iterable[str]) -> Rows:
        """The concepts of these names, with their descendants."""
        vocabulary = self._vocabulary
        if not len(rows := joined(map(self.called, names))):
            return rows
        if entry.domain:
            domains = FINDING_DOMAINS if entry.domain in FINDING_DOMAINS else [entry.domain]
            rows = rows[vocabulary.domains.among(rows, domains) & ~self._is_coded(rows)]
        members = vocabulary.subtree(rows)
        return members[vocabulary.is_standard[members]]

    def _denied(self, entry: Entry, members: Rows) -> Rows:
        """The codes of non-small cell lung cancer also map to the small cell kind."""
        index = self._names.terms
        denied = frozenset(term[1:] for term in terms_of(entry.name)[0] if term[0] == NOT)
        labels = index.holding(denied)
        rows = index.label_owners[labels[index.is_name(labels)]]
        return self._vocabulary.descendants.union(
            rows[among(members, rows) & ~self._names.is_list[rows]]
        )

    def _is_coded(self, rows: Rows) -> Flags:
        return self._vocabulary.vocabularies.among(rows, CODE_SYSTEMS)

    def _products(self, entry: Entry, names: Iterable[str]) -> Rows:
        vocabulary, drugs, found = self._vocabulary, self._names.drugs, []
        if not (names := [name for name in names if len(self.called(name))]):
            return NO_ROWS
        for name in names:
            rows = vocabulary.descendants.union(self._ingredients([name]))
            if name in entry.strengths:
                least, most = entry.strengths[name]
                amounts = drugs.amounts(rows, name)
                rows = rows[(amounts >= least) & (amounts <= most)]
            found.append(rows)
        partners = tuple(self._ingredients(entry.combined_with).tolist())
        wanted = ProductFilter(
            routes=frozenset(entry.routes),
            combined=True if entry.combined_with else False if entry.single else None,
            holding=(partners,) if entry.combined_with else (),
            saying=(entry.forms,) if entry.forms else (),
        )
        rows = joined(found)
        rows = rows[vocabulary.is_current(rows)]
        return rows[drugs.passes(rows, wanted)]

    def _ingredients(self, names: Iterable[str]) -> Rows:
        rows = joined(map(self.called, names))
        return rows[is_ingredient(self._vocabulary, rows)]

    def _concepts_called(self, name: str) -> Rows:
        """The standard concepts with that name or, if there are none, with that synonym."""
        vocabulary, index = self._vocabulary, self._names.terms
        [terms] = terms_of(name)
        labels = index.holding(terms)
        labels = labels[index.label_terms.degrees(labels) == len(terms)]
        rows, kinds = index.label_owners[labels], self._names.label_kinds[labels]
        fits = vocabulary.is_standard[rows] & ~vocabulary.domains.among(rows, QUALIFYING_DOMAINS)
        fits &= kinds != SOURCE_NAME
        return rows[fits & (kinds == kinds[fits].min(initial=SOURCE_NAME))]
