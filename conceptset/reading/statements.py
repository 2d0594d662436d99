"""What a query states beyond its name: in the name's own clauses, the description and its lists."""

from collections.abc import Sequence
from itertools import groupby

from conceptset.arrays import NO_ROWS
from conceptset.errors import LimitError
from conceptset.reading.phrases import Phraser
from conceptset.reading.reading import Phrase, Said
from conceptset.reading.scales import level_by_level, tag_whole
from conceptset.reading.tagger import Role, Statement, normalized
from conceptset.reading.title import Title

#: A phrase of whose role the tagger is less sure is taken as only mentioned, unless it is an
#: exception, which can only leave the set as it was.
LEAST_CONFIDENCE = 0.95
MAX_PHRASES = 400


def read_statements(
    phraser: Phraser, title: Title, description: str, listed: Sequence[Statement]
) -> list[Said]:
    """The roles that the user `listed` overrule those of the same words elsewhere."""
    given = {normalized(each.text): each.role for each in listed}
    roles: dict[str, tuple[Role, int]] = {}
    group = 0
    for source in (title.statements, tag_whole(description)):
        for _, found in groupby(level_by_level(source), key=lambda each: each.group):
            together, group = list(found), group + 1
            texts = tuple(normalized(each.text) for each in together)
            is_asking = together[0].role in ("wanted", "ruled out", "exception")
            for text, each in zip(
                phraser.completed(texts) if is_asking else texts, together, strict=True
            ):
                is_sure = each.confidence >= LEAST_CONFIDENCE or each.role == "exception"
                role = each.role if is_sure else "mentioned"
                if text not in roles or roles[text][0] == "mentioned":
                    roles[text] = given.get(text, role), group
    for number, (text, role) in enumerate(given.items(), group + 1):
        roles.setdefault(text, (role, number))

    asking = [text for text, (role, _) in roles.items() if role != "mentioned"]
    if len(asking) > MAX_PHRASES:
        raise LimitError(
            f"A query may want or rule out {MAX_PHRASES} phrases. Give a draft instead."
        )
    phrases = dict(zip(asking, phraser.phrases(asking), strict=True))
    return [
        Said(role, phrases.get(text) or Phrase(text, (frozenset(),), NO_ROWS, None), group)
        for text, (role, group) in roles.items()
    ]
