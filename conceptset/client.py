"""The Python API: a store's answers, for a script or a notebook."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptset.assistant.chat import Assistant
from conceptset.assistant.endpoint import Endpoint
from conceptset.assistant.settings import AssistantSettings
from conceptset.audit.check import Check, check
from conceptset.audit.codes import source_codes
from conceptset.audit.compare import Comparison, compare
from conceptset.audit.concepts import concept_columns
from conceptset.audit.drift import Drift, drift
from conceptset.audit.frames import Tabular, columns_of, field_names, frame
from conceptset.audit.search import search
from conceptset.audit.sources import is_in_library, saved_sets, sets_at
from conceptset.audit.translation import SourceCode, as_standard
from conceptset.formats.choices import Choices
from conceptset.formats.files import read_file
from conceptset.formats.imported import UNNAMED, ImportedSet, as_imported
from conceptset.formats.names import Format, format_for
from conceptset.formats.read.atlas import sets_from_json
from conceptset.formats.read.reader import only_set, read_sets, sets_named
from conceptset.formats.write.atlas import expression_json
from conceptset.formats.write.writer import export
from conceptset.proposal.query import Advice, Candidate, Cut, Proposal, Query, parse_query
from conceptset.proposal.written import set_of
from conceptset.settings import Settings
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.shortest import optimized

if TYPE_CHECKING:
    from pandas import DataFrame

    from conceptset.assistant.advisor import Advisor
    from conceptset.proposal.proposer import Proposer
    from conceptset.study.revision import Revision
    from conceptset.study.study import Study

#: A set as any method takes it: also a proposal, an ATLAS expression, a path, or ids and codes.
AnySet = ConceptSet | Proposal | dict[str, Any] | Path | str | Iterable[int | str]
Names = str | Sequence[str] | None

log = logging.getLogger(__name__)


class ProposedSet(Proposal, Tabular):
    """The answer of `POST /v1/proposals`."""

    _query: Query | None = None

    def to_frame(self) -> "DataFrame":
        """The ranked candidates, best first."""
        return frame(columns_of(self.candidates, Candidate.model_fields))

    def __repr__(self) -> str:
        return f"<Proposal {self.name!r}: {len(self.members):,} concepts>"

    __str__ = __repr__


class Client:
    """Answers from the snapshot that was current when the client was made.

    >>> site = Client("conceptset-demo/store")
    >>> proposal = site.propose("ICD10CM:J18", name="Pneumonia")
    >>> site.export(proposal, "pneumonia.json")
    """

    def __init__(self, store: Path | str | None = None) -> None:
        self._store = Store(store or Settings.load().store)
        self.snapshot = self._store.current()

    def __repr__(self) -> str:
        return f"<Client of snapshot {self.snapshot.id}>"

    @property
    def library(self) -> list[ImportedSet]:
        """The sets that the snapshot learnt from."""
        return self.snapshot.library

    def propose(
        self,
        *seeds: int | str | Iterable[int | str],
        name: str | None = None,
        description: str | None = None,
        wanted: Names = None,
        ruled_out: Names = None,
        draft: AnySet | None = None,
        accepted: int | Iterable[int] = (),
        rejected: int | Iterable[int] = (),
        domains: Names = None,
        cut: Cut = "balanced",
        assist: bool | Assistant = False,
        advice: Advice | Mapping[str, Any] | None = None,
    ) -> ProposedSet:
        """Grow a set from a name, ids, codes or words, or from a draft whose items are binding."""
        drafted = None if draft is None else self._as_set(draft)
        query = {
            "seeds": [seed for each in seeds for seed in _listed(each)],
            "name": name or (drafted and drafted.title),
            "description": description,
            "wanted": _listed(wanted),
            "ruled_out": _listed(ruled_out),
            "expression": drafted and expression_json(self.snapshot.vocabulary, drafted.binding),
            "accepted": _listed(accepted),
            "rejected": _listed(rejected),
            "domains": _listed(domains) or None,
            "cut": cut,
            "grow": bool(seeds) or not is_in_library(draft),
            "advice": advice,
        }
        return self.propose_all([query], assist=assist)[0]

    def propose_all(
        self, queries: Iterable[Mapping[str, Any]], *, assist: bool | Assistant = False
    ) -> list[ProposedSet]:
        """A proposal for each query, given with the fields of `POST /v1/proposals`."""
        parsed = [parse_query(query) for query in queries]
        if assist:
            parsed = self._advisor.advised(parsed, self._endpoint if assist is True else assist)
        proposals = [
            ProposedSet.model_construct(**dict(self._proposer.propose(it))) for it in parsed
        ]
        for proposal, query in zip(proposals, parsed, strict=True):
            proposal._query = query
        return proposals

    def search(
        self, text: str, *, domains: Names = None, standard_only: bool = False, limit: int = 20
    ) -> "DataFrame":
        """Concepts by words, id or code, best first."""
        rows = search(self.snapshot, str(text), _listed(domains), standard_only, limit)
        return frame(concept_columns(self.snapshot, rows))

    def read(
        self,
        source: Path | str,
        name: str | None = None,
        *,
        column: Names = None,
        code_system: str | None = None,
        sets_by: str | None = None,
    ) -> ImportedSet:
        """The set in a file, saved:12 or library:NAME. Of several, `name` chooses one."""
        sets = self.read_all(source, column=column, code_system=code_system, sets_by=sets_by)
        return _noted(only_set(sets_named(sets, name)))

    def read_all(
        self,
        source: Path | str,
        *,
        column: Names = None,
        code_system: str | None = None,
        sets_by: str | None = None,
    ) -> list[ImportedSet]:
        """Every set in a file or a folder. The options settle a table that fits two readings."""
        choices = Choices(list(map(str, _listed(column))), code_system, sets_by)
        return sets_at(source, self._store.path, self.snapshot, choices)

    def members(self, concept_set: AnySet) -> "DataFrame":
        """The concepts that a set resolves to."""
        rows = resolve(self.snapshot.vocabulary, self._as_set(concept_set).items)
        return frame(concept_columns(self.snapshot, rows))

    def expression(self, concept_set: AnySet) -> dict[str, Any]:
        """A set as ATLAS imports it."""
        found = self._as_set(concept_set)
        return expression_json(self.snapshot.vocabulary, found.items, found.details)

    def optimize(self, concept_set: AnySet) -> ImportedSet:
        """The same concepts in no more items."""
        return optimized(self.snapshot.vocabulary, self._as_set(concept_set))

    def standardize(self, concept_set: AnySet) -> ImportedSet:
        """The set with its source codes replaced by what they map to. `codes` lists each one."""
        return _noted(as_standard(self.snapshot, self._as_set(concept_set))[0])

    def export(self, concept_set: AnySet, path: Path | str, format: Format | None = None) -> Path:
        """Without a `format`, the file's ending chooses it."""
        snapshot, found, format = (
            self.snapshot,
            self._as_set(concept_set),
            format or format_for(path),
        )
        exported = export(found, format, snapshot.vocabulary, snapshot.counts, snapshot.id)
        return _write(path, exported.data)

    def update_cohort(
        self,
        cohort: Path | str,
        concept_set: AnySet,
        out: Path | str,
        replace: str | int | None = None,
    ) -> "Revision":
        """Write a cohort definition with the set in place of the one that `replace` names."""
        from conceptset.study.revision import revise_cohort

        path, target = Path(cohort).expanduser(), None if replace is None else str(replace)
        revised = self._as_set(concept_set)
        revision = revise_cohort(self.snapshot, read_file(path), path.name, revised, target)
        _write(out, revision.data)
        return revision

    def count_package(self, package: Path | str, site: str, out: Path | str) -> Path:
        """As a partner in a study: write this store's rounded counts for the package's sets."""
        from conceptset.study.partner import count_package, counts_file

        return _write(
            out, counts_file(count_package(Path(package).expanduser(), self.snapshot, site))
        )

    def check(
        self, concept_set: AnySet, *, description: str | None = None, missing: bool = True
    ) -> Check:
        """What is retired or redundant in a set and, unless not `missing`, absent or misplaced."""
        found = self._as_set(concept_set)
        found = replace(found, description=description or found.description)
        return check(self.snapshot, found, self._proposer if missing else None)

    def compare(self, left: AnySet, right: AnySet) -> Comparison:
        """Source codes count as the standard concepts that they map to."""
        return compare(self.snapshot, self._as_set(left), self._as_set(right))

    def codes(self, concept_set: AnySet, vocabularies: Names = None) -> "DataFrame":
        """The source codes that are in a set or map into it, with their counts."""
        found = source_codes(self.snapshot, self._as_set(concept_set), _listed(vocabularies))
        return frame(columns_of(found.codes, field_names(SourceCode)))

    def drift(self, since: str | None = None) -> Drift:
        """What changed in each saved and library set, by default since the snapshot before."""
        return drift(self._store, self.snapshot, saved_sets(self._store.path), since)

    def build_study(
        self, protocol: Path | str, *, name: str | None = None, assist: bool | Assistant = False
    ) -> "Study":
        """A set for each row of a protocol, saved in the store. A rerun keeps every decision."""
        from conceptset.study.opening import build_from_file

        assistant = self._endpoint if assist is True else assist or None
        return build_from_file(self._proposer, self._store.path, Path(protocol), name, assistant)

    def study(self, name: str | None = None) -> "Study":
        """A saved study. The store's only one needs no name."""
        from conceptset.study.opening import open_study

        return open_study(self._proposer, self._store.path, name)

    def map_variables(
        self,
        *dictionaries: Path | str,
        labelled: Path | str | None = None,
        classes: Path | str | None = None,
        assist: bool | Assistant = False,
    ) -> "DataFrame":
        """A class for each study variable, learnt from `labelled` variables, `classes` or both."""
        from conceptset.variables.assisted import assisted
        from conceptset.variables.files import map_files

        examples, names = (Path(path) if path else None for path in (labelled, classes))
        mapped = map_files(list(map(Path, dictionaries)), examples, names, self.snapshot)
        if assist:
            mapped = assisted(mapped, self._endpoint if assist is True else assist)
        header, *rows = mapped.rows()
        columns = {title: [row[n] for row in rows] for n, title in enumerate(header)}
        return frame(columns).astype({"confidence": float})

    @cached_property
    def _proposer(self) -> "Proposer":
        from conceptset.proposal.proposer import Proposer  # The models are slow to import.

        return Proposer(self.snapshot)

    @cached_property
    def _advisor(self) -> "Advisor":
        from conceptset.assistant.advisor import Advisor

        return Advisor(self._proposer)

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(AssistantSettings.load(store=self._store.path))

    def _as_set(self, given: AnySet) -> ImportedSet:
        if isinstance(given, ConceptSet):
            return as_imported(given)
        if isinstance(given, Proposal):
            return set_of(given, getattr(given, "_query", None))
        if isinstance(given, Path | str):
            return self.read(given)
        if isinstance(given, dict):
            return only_set(sets_from_json(given, UNNAMED, "The expression"))
        return _noted(
            only_set(read_sets(_as_text(given).encode(), UNNAMED, self.snapshot.vocabulary))
        )


def _write(target: Path | str, data: bytes) -> Path:
    path = Path(target).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _noted(concept_set: ImportedSet) -> ImportedSet:
    for note in concept_set.notes:
        log.warning("%s: %s", concept_set.name, note)
    return concept_set


def _as_text(given: Any) -> str:
    """A data frame reads as its file would, flags included. A proposal's holds non-members too."""
    if not hasattr(given, "columns"):
        return "\n".join(map(str, _listed(given)))
    table = given[given.member][["concept_id"]] if "member" in given.columns else given
    return str(table.to_csv(index=False))


def _listed(given: Any) -> list[Any]:
    """One value or several, as Python's own types: a data frame's ids are numpy's."""
    given = getattr(given, "concept_id", given)
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [each.item() if hasattr(each, "item") else each for each in values if each is not None]
