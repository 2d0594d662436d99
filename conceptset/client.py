"""The Python API: a store's answers, for a script or a notebook."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from conceptset.arrays import ABSENT, Rows
from conceptset.audit.check import Check, check
from conceptset.audit.compare import Comparison, compare
from conceptset.expansion.proposer import Proposer
from conceptset.expansion.schema import Candidate, Cut, Proposal, parse_query
from conceptset.formats.atlas import expression_json, items_from_json
from conceptset.formats.files import read_file
from conceptset.formats.imported import ImportedSet
from conceptset.formats.names import Format, format_for
from conceptset.formats.reader import read_set, read_sets
from conceptset.formats.writer import export
from conceptset.settings import Settings
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import ConceptSet, resolve

if TYPE_CHECKING:
    import pandas

#: A set as any method takes it: also a proposal, an ATLAS expression, or the path of a file.
AnySet = ConceptSet | Proposal | dict[str, Any] | Path | str


class ProposedSet(Proposal):
    """A proposal that a notebook shows as a table."""

    def to_frame(self) -> "pandas.DataFrame":
        """The ranked candidates, best first."""
        rows = pa.Table.from_pylist([candidate.model_dump() for candidate in self.candidates])
        return _frame(rows).reindex(columns=list(Candidate.model_fields))

    def __repr__(self) -> str:
        return f"<Proposal {self.name!r}: {len(self.members):,} concepts>"

    __str__ = __repr__

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


class Client:
    """Answers from the snapshot that was current when the client was made.

    >>> site = Client("conceptset-demo/store")
    >>> proposal = site.propose("ICD10CM:J18", name="Pneumonia")
    >>> site.export(proposal, "pneumonia.json")
    """

    def __init__(self, store: Path | str | None = None) -> None:
        self.snapshot = Store(store or Settings.load().store).current()

    def __repr__(self) -> str:
        return f"<Client of snapshot {self.snapshot.id}>"

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self.snapshot)

    def propose(
        self,
        *seeds: int | str,
        name: str | None = None,
        description: str | None = None,
        draft: AnySet | None = None,
        accepted: Sequence[int] = (),
        rejected: Sequence[int] = (),
        domains: str | Sequence[str] | None = None,
        cut: Cut = "balanced",
    ) -> ProposedSet:
        """Grow a set from concept ids, codes or words, or from a draft whose items are binding."""
        drafted = None if draft is None else self._as_set(draft)
        fields = {
            # A data frame's ids are numpy's integers, which a query does not take.
            "seeds": [seed.item() if hasattr(seed, "item") else seed for seed in seeds],
            "name": name or (drafted and drafted.name) or None,
            "description": description,
            "expression": drafted and self.expression(drafted),
            "accepted": accepted,
            "rejected": [*rejected, *self._rejected_in(drafted)],
            "domains": _listed(domains),
            "cut": cut,
        }
        return ProposedSet.model_construct(**dict(self._proposer.propose(parse_query(fields))))

    def search(
        self,
        text: str,
        *,
        domains: str | Sequence[str] | None = None,
        standard_only: bool = False,
        limit: int = 20,
    ) -> "pandas.DataFrame":
        """Concepts by words, id or code, best first."""
        usage = self.snapshot.counts.descendant_records
        return self._concepts(
            self.snapshot.search.ranked(
                text,
                usage,
                domains=_listed(domains),
                standard_only=standard_only,
                code_prefixes=True,
                limit=limit,
            )
        )

    def read(self, path: Path | str, name: str | None = None) -> ImportedSet:
        """The set in a file of any known format. Of several, `name` chooses one."""
        return read_set(Path(path), self.snapshot.vocabulary, name)

    def read_all(self, path: Path | str) -> list[ImportedSet]:
        return read_sets(read_file(Path(path)), Path(path).name, self.snapshot.vocabulary)

    def members(self, concept_set: AnySet) -> "pandas.DataFrame":
        """The concepts that a set resolves to."""
        return self._concepts(resolve(self.snapshot.vocabulary, self._as_set(concept_set).items))

    def expression(self, concept_set: AnySet) -> dict[str, Any]:
        """A set as ATLAS imports it."""
        return expression_json(self.snapshot.vocabulary, self._as_set(concept_set).items)

    def export(self, concept_set: AnySet, path: Path | str, format: Format | None = None) -> Path:
        """Without a `format`, the file's ending chooses it."""
        snapshot, format = self.snapshot, format or format_for(path)
        exported = export(
            self._as_set(concept_set), format, snapshot.vocabulary, snapshot.counts, snapshot.id
        )
        Path(path).write_bytes(exported.data)
        return Path(path)

    def check(self, concept_set: AnySet) -> Check:
        """What is retired, redundant or likely missing in a set."""
        return check(self.snapshot, self._as_set(concept_set), self._proposer)

    def compare(self, left: AnySet, right: AnySet) -> Comparison:
        return compare(self.snapshot, self._as_set(left), self._as_set(right))

    def _as_set(self, given: AnySet) -> ConceptSet:
        if isinstance(given, ConceptSet):
            return given
        if isinstance(given, Proposal):
            return ConceptSet(given.name, items_from_json(given.expression))
        if isinstance(given, Path | str):
            return self.read(given)
        items = items_from_json(given)
        return ConceptSet(given.get("name", "") if isinstance(given, dict) else "", items)

    def _rejected_in(self, draft: ConceptSet | None) -> list[int]:
        """What a reviewer's column in the draft's file said no to."""
        ids = draft.rejected if isinstance(draft, ImportedSet) else ()
        return list(compress(ids, self.snapshot.vocabulary.rows(ids) != ABSENT))

    def _concepts(self, rows: Rows) -> "pandas.DataFrame":
        table = self.snapshot.vocabulary.concepts.take(rows)
        for column in ("records", "descendant_records"):
            counts = getattr(self.snapshot.counts, column)[rows]
            table = table.append_column(column, pa.array(counts, pa.int64(), mask=counts == 0))
        return _frame(table.drop_columns(["valid_start_date", "valid_end_date"]))


def _listed(names: str | Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names


def _frame(table: pa.Table) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise ImportError("Data frames need pandas: `pip install pandas`.") from None
    # Nullable, so that a suppressed count does not turn its column into floats.
    return table.to_pandas(types_mapper={pa.int64(): pandas.Int64Dtype()}.get)
