"""A paragraph for a paper's methods. It says of the sets only what their provenance shows."""

from collections.abc import Iterator, Sequence

from conceptset.formats.imported import counted
from conceptset.formats.provenance import Provenance
from conceptset.formats.write.set_tables import SetTables


def methods(sets: Sequence[SetTables]) -> str:
    if not sets:
        return "There is no concept set."
    known = [each.provenance for each in sets]
    subject = "The concept set is" if len(sets) == 1 else f"The {len(sets):,} concept sets are"
    opening = (
        f"{subject} expressed in the OMOP standardized vocabularies, "
        f"and {'was' if len(sets) == 1 else 'were'} resolved in release "
        f"{sets[0].vocabulary.version} by the rules of ATLAS."
    )
    if sets[0].vocabulary.has_derived_ancestry:
        opening += " CONCEPT_ANCESTOR was empty, so descendants come from the relationships."
    return " ".join([opening, *_origins(known), *_review(known), *_counting(sets[0])])


def _origins(known: Sequence[Provenance]) -> Iterator[str]:
    if proposed := sum(each.origin in ("proposed", "grown") for each in known):
        grown = sum(each.origin == "grown" for each in known)
        yield (
            f"The software conceptset proposed {_share(proposed, known)} from a name, a "
            "description or seed concepts: it gathers candidate concepts from the vocabulary and a "
            "model-labelled catalogue of phenotypes, scores them with gradient-boosted trees, and "
            "keeps those above a cut."
        )
        if grown:
            yield f"For {_share(grown, known)} it started from an existing set."
    if given := sum(each.origin == "given" for each in known):
        yield f"An existing concept set was taken for {_share(given, known)}."
    if advised := [each for each in known if each.model]:
        models = " and ".join(sorted({str(each.model) for each in advised}))
        verdicts = sum(ruling.by_model for each in advised for ruling in each.rulings)
        yield (
            f"A language model ({models}) took part in {_share(len(advised), known)}, and gave "
            f"{counted(verdicts, 'verdict')} on concepts or their branches. A person's decision "
            "overrules the model's."
        )


def _review(known: Sequence[Provenance]) -> Iterator[str]:
    answers = [
        [ruling for ruling in each.rulings if ruling.accepted is not None and not ruling.by_model]
        for each in known
    ]
    if answered := list(filter(None, answers)):
        authors = len({ruling.author for each in answered for ruling in each if ruling.author})
        yield (
            f"The record holds {counted(sum(map(len, answered)), 'decision')} by people, in "
            f"{_share(len(answered), known)}, with {counted(authors, 'named author')}."
        )
    else:
        yield "No reviewer's decision on a concept is recorded."
    approved = sum(each.approved is not None for each in known)
    if approved:
        yield f"An approval is recorded for {_share(approved, known)}."
    else:
        yield "No approval is recorded."


def _counting(first: SetTables) -> Iterator[str]:
    counts = first.counts
    if counts and counts.total_persons:
        yield (
            f"Counts are from a database of about {counts.total_persons:,} persons with any "
            f"event. A count that stands for fewer than {counts.threshold} persons, or for none, "
            f'is shown as "<{counts.threshold}", and the others are rounded to multiples of '
            f"{counts.threshold}. A set's records are summed from the counts of its "
            "concepts, and so leave out the suppressed ones. Its persons are a lower bound: those "
            "of its largest concept or branch."
        )
    elif counts:
        yield "No patient counts were available."


def _share(count: int, known: Sequence[Provenance]) -> str:
    if len(known) == 1:
        return "the set"
    return "every set" if count == len(known) else f"{count:,} of the sets"
