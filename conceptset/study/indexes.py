"""A row that names an index, such as Charlson's, stands for the catalogue's components of it."""

import re
from collections import defaultdict
from dataclasses import replace

from conceptset.catalogue.entries import shipped_components
from conceptset.catalogue.index import stored_site_entries
from conceptset.formats.imported import counted
from conceptset.search.tokens import Terms, terms_of
from conceptset.store.snapshot import Snapshot
from conceptset.study.protocol import Protocol, Row, check_size

#: What may stand beside an index's name without making it the name of something else.
_BESIDE = (
    "index indices score scores comorbidity comorbidities co morbidity components conditions "
    "categories items measure all of the"
)
_BRACKETED = re.compile(r"\(([^()]*)\)$")


def with_components(protocol: Protocol, snapshot: Snapshot) -> Protocol:
    components: dict[str, list[str]] = defaultdict(list)
    called: dict[Terms, str] = {}
    own = [each for each in stored_site_entries(snapshot.folder / "catalogue") if each.index]
    taken = {each.index for each in own}
    for entry in [*own, *(each for each in shipped_components() if each.index not in taken)]:
        components[index := str(entry.index)].append(entry.name)
        # "Leukemia (CCI)" gives the index another name.
        short = [name for other in entry.also for name in _BRACKETED.findall(other)]
        for terms in terms_of(index, *filter(str.isupper, short)):
            called.setdefault(terms, index)
    [beside] = terms_of(_BESIDE)

    def index_of(row: Row) -> str | None:
        [terms] = terms_of(_BRACKETED.sub("", row.name))
        # "Severe maternal morbidity" as an outcome is one set.
        is_one_set = row.role not in ("covariate", None) and snapshot.indexes.is_name(terms)
        if row.seeds or row.source or is_one_set:
            return None
        return next((it for own, it in called.items() if own <= terms <= own | beside), None)

    rows, notes = [], list(protocol.notes)
    for row in protocol.rows:
        if (named := index_of(row)) is None:
            rows.append(row)
            continue
        rows += [row.model_copy(update={"name": it, "index": named}) for it in components[named]]
        whose = "your catalogue" if named in taken else "the model-labelled catalogue"
        notes.append(
            f'"{row.name}" gave the {counted(len(components[named]), "component")} that {whose} '
            "has of that index. Compare them with the publication that you follow."
        )
    check_size(len(rows))
    return replace(protocol, rows=rows, notes=notes)
