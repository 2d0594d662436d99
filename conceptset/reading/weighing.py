"""The features that weigh senses: how each matches the words, the seeds and the others."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from conceptset.arrays import Floats, Numbers, Rows, among
from conceptset.reading.matcher import Match, Matcher
from conceptset.reading.reading import Phrase, Sense
from conceptset.reading.sources import Sources
from conceptset.reading.title import is_catch_all
from conceptset.search.tokens import NOT

#: So many members stand for a sense in comparisons with the others, and in meaning.
SAMPLE, MEANING_SAMPLE = 48, 12
#: How sharply the best matches outvote the others.
SHARPNESS = 10
#: A quantized encoder gives one text vectors that agree only this well.
SAME_TEXT = 0.98

#: Each with its direction: 1 if more can only speak for a sense, -1 against it, 0 if either.
SENSE_FEATURES = {
    "is_entry": 0, "is_concept": 0, "is_drug": 0, "is_procedure": 0, "has_encoder": 0,
    "has_seeds": 0, "is_named": 0, "parts": 0, "name_weight": 0, "is_catch_all": 0,
    "is_qualified": 0,
    "match": 1, "covered": 0, "explained": 0, "is_exact": 1, "by_own_name": 1, "spelling": 1,
    "missing": 0, "surplus": 0, "covered_by_any_label": 1, "denial": -1, "contrast": -1,
    "opposition": -1, "loose_match": 1, "name_covered": 0,
    "cosine": 1, "member_cosine": 0, "member_terms": 0,
    "match_under_best": 1, "cosine_under_best": 1, "score_under_best": 1,
    "score_under_best_of_source": 1, "best_score": 0, "best_entry_score": 0,
    "part_match": 1, "part_cosine": 0, "part_under_best": 1, "part_share": 0, "parts_covered": 1,
    "size": 0, "size_over_best": 0, "doubtful_share": 0,
    "agreement": 1, "share_in_others": 0, "share_of_others": 0, "inside_a_better": 0,
    "holds_a_better": 0, "inside_an_entry": 0, "holds_an_entry": 0,
    "holds_subtree": 1, "share_in_subtree": 0,
}  # fmt: skip


def describe_senses(
    sources: Sources,
    senses: Sequence[Sense],
    phrases: Sequence[Phrase],
    subtree: Rows,
    is_named: bool,
) -> dict[str, Numbers]:
    """Also notes in each sense what it matches. The first phrase is the whole name."""
    matcher, weight = Matcher(sources.catalogue), sources.catalogue.weight
    matches = [[matcher.best(sense.labels, each.wordings) for each in phrases] for sense in senses]
    f1s = np.array([[match.f1 for match in row] for row in matches])
    cosines = _cosines(sources, senses, phrases)
    has_encoder = phrases[0].vector is not None
    scores = (f1s + cosines) / 2 if has_encoder else f1s
    for sense, row, own in zip(senses, matches, cosines, strict=True):
        best = int(np.argmax([match.f1 for match in row]))
        sense.phrase, sense.label, sense.match = phrases[best], row[best].label, row[best].f1
        sense.cosine = float(own[0])

    source = np.array([sense.source for sense in senses])
    domains = np.array(sources.vocabulary.domains.names)[[sense.domain for sense in senses]]
    score, is_entry = scores[:, 0], source == "catalogue"
    whole = [row[0] for row in matches]
    name_weight = sum(map(weight, phrases[0].terms))
    parts = slice(1, None) if len(phrases) > 1 else slice(0, 1)
    shares = np.array([sum(map(weight, p.terms)) for p in phrases[parts]])
    samples = [_sample(sense.members, SAMPLE) for sense in senses]
    sizes = np.array([len(sense.members) for sense in senses])
    inside = _containment(senses, samples)
    part_leaders = scores[:, parts].argmax(axis=0)
    features: dict[str, Numbers | float] = {
        "is_entry": is_entry,
        "is_concept": source == "vocabulary",
        "is_drug": domains == "Drug",
        "is_procedure": domains == "Procedure",
        "has_encoder": has_encoder,
        "has_seeds": len(subtree) > 0,
        "is_named": is_named,
        "parts": len(phrases) - 1,
        "name_weight": name_weight,
        "is_catch_all": np.array([is_catch_all(sense.name) for sense in senses]),
        "is_qualified": np.array([sense.name.endswith(")") for sense in senses]) & is_entry,
        **_word_features(sources, senses, whole, phrases[0]),
        "loose_match": np.array(
            [matcher.best(each.labels, phrases[0].looser).f1 for each in senses]
        ),
        "name_covered": np.array(
            [matcher.best(each.labels, phrases[0].wordings[:1]).covered for each in senses]
        ),
        "cosine": cosines[:, 0],
        **_member_features(sources, samples, phrases[0]),
        "match_under_best": f1s[:, 0] - f1s[:, 0].max(),
        "cosine_under_best": cosines[:, 0] - cosines[:, 0].max(),
        "score_under_best": score - score.max(),
        "score_under_best_of_source": score - (score * (source[:, None] == source)).max(axis=1),
        "best_score": score.max(),
        "best_entry_score": score[is_entry].max(initial=0),
        "part_match": f1s[:, parts].max(axis=1),
        "part_cosine": cosines[:, parts].max(axis=1),
        "part_under_best": (scores - scores.max(axis=0))[:, parts].max(axis=1),
        "part_share": shares[scores[:, parts].argmax(axis=1)] / max(name_weight, 1e-9),
        "parts_covered": inside[part_leaders].mean(axis=0),
        "size": np.log(sizes),
        "size_over_best": np.log(sizes / sizes[score.argmax()]),
        "doubtful_share": np.array([len(sense.doubtful) for sense in senses]) / sizes,
        **_agreement_features(inside, score, is_entry),
        **_seed_features(senses, samples, subtree),
    }
    return {name: np.broadcast_to(features[name], len(senses)) for name in SENSE_FEATURES}


def _word_features(
    sources: Sources,
    senses: Sequence[Sense],
    matches: list[Match],
    name: Phrase,
) -> dict[str, Numbers]:
    index, weight, rows = sources.names.terms, sources.catalogue.weight, []
    spelled, swaps = " ".join(sorted(name.terms)), sources.catalogue.swaps
    for sense, match in zip(senses, matches, strict=True):
        missing, surplus = match.wording - match.label, match.label - match.wording
        in_any = frozenset().union(*sense.labels)
        opposed = 0
        if missing and surplus:
            opposed = sources.names.contrasts.between(index.ids(missing), index.ids(surplus)).max(
                initial=0
            )
        rows.append(
            {
                "match": match.f1,
                "covered": match.covered,
                "explained": match.explained,
                "is_exact": not missing and not surplus,
                "by_own_name": match.label == sense.labels[0],
                "spelling": max(
                    fuzz.ratio(spelled, " ".join(sorted(each))) for each in sense.labels
                ),
                "missing": max(map(weight, missing), default=0),
                "surplus": max(map(weight, surplus), default=0),
                "covered_by_any_label": sum(map(weight, name.terms & in_any))
                / max(sum(map(weight, name.terms)), 1e-9),
                "denial": any(
                    NOT + term in surplus or (term[0] == NOT and term[1:] in surplus)
                    for term in missing
                ),
                "contrast": np.log1p(opposed),
                "opposition": -min(
                    (swaps.get(a, {}).get(b, 0) for a in missing for b in surplus), default=0
                ),
            }
        )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _cosines(sources: Sources, senses: Sequence[Sense], phrases: Sequence[Phrase]) -> Floats:
    cosines, meaning = np.zeros((len(senses), len(phrases))), sources.names.meaning
    if meaning is None:
        return cosines
    vectors = np.array([phrase.vector for phrase in phrases])
    source = np.array([sense.source for sense in senses])
    positions = np.array([sense.position for sense in senses])
    own = source == "vocabulary"
    cosines[own] = np.nan_to_num(meaning.vectors(positions[own]) @ vectors.T)
    for name, sets in (("catalogue", sources.catalogue.sets), ("library", sources.library.sets)):
        if (own := source == name).any():
            cosines[own] = sets.closeness(positions[own], vectors)
    return np.where(cosines > SAME_TEXT, 1, cosines)


def _member_features(sources: Sources, samples: list[Rows], name: Phrase) -> dict[str, Numbers]:
    """How much of the name the members' own names have."""
    index, meaning = sources.names.terms, sources.names.meaning
    few = [_sample(rows, MEANING_SAMPLE) for rows in samples]
    owners, rows = np.repeat(np.arange(len(few)), list(map(len, few))), np.concatenate(few)
    places, terms = index.name_terms(rows)
    asked = np.array([sources.catalogue.weight(index.terms[term]) for term in name.ids.tolist()])
    shared = np.bincount(places, (terms[:, None] == name.ids) @ asked, len(rows))
    cosines = np.zeros(len(rows))
    if meaning is not None and name.vector is not None:
        cosines = np.nan_to_num(meaning.vectors(rows) @ name.vector)
    counts = np.bincount(owners)
    return {
        "member_terms": np.bincount(owners, shared) / counts / max(asked.sum(), 1e-9),
        "member_cosine": np.bincount(owners, cosines) / counts,
    }


def _containment(senses: Sequence[Sense], samples: list[Rows]) -> Floats:
    """For each sense, by row, the share of it that each sense holds."""
    lengths = np.array(list(map(len, samples)))
    rows, places = np.unique(np.concatenate(samples), return_inverse=True)
    held = np.array([among(sense.members, rows) for sense in senses]).T[places]
    return np.add.reduceat(held, np.cumsum(lengths) - lengths, dtype=np.int32) / lengths[:, None]


def _agreement_features(inside: Floats, score: Floats, is_entry: Numbers) -> dict[str, Numbers]:
    others = 1 - np.eye(len(score))
    votes = others * np.exp(SHARPNESS * (score - score.max()))
    votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)
    overlap = 2 * inside * inside.T / np.maximum(inside + inside.T, 1e-9)
    is_in, holds = others * (inside > 0.9) * score, others * (inside.T > 0.9) * score
    return {
        "agreement": (votes * overlap).sum(axis=1),
        "share_in_others": (votes * inside).sum(axis=1),
        "share_of_others": (votes * inside.T).sum(axis=1),
        "inside_a_better": (is_in * (inside.T < 0.9)).max(axis=1) - score,
        "holds_a_better": (holds * (inside < 0.9)).max(axis=1) - score,
        "inside_an_entry": (is_in * is_entry).max(axis=1),
        "holds_an_entry": (holds * is_entry).max(axis=1),
    }


def _seed_features(
    senses: Sequence[Sense], samples: list[Rows], subtree: Rows
) -> dict[str, Numbers]:
    if not len(subtree):
        return {"holds_subtree": np.ones(len(senses)), "share_in_subtree": np.full(len(senses), -1)}
    seeded = _sample(subtree, SAMPLE)
    return {
        "holds_subtree": np.array([among(sense.members, seeded).mean() for sense in senses]),
        "share_in_subtree": np.array([among(subtree, rows).mean() for rows in samples]),
    }


def _sample(rows: Rows, count: int) -> Rows:
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]
