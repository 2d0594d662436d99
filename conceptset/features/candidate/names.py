"""How well each candidate's names match the reading's phrases, by terms and by meaning."""

import numpy as np

from conceptset.arrays import Floats, Ints, Numbers, group_max, joined
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.kernels import kernel
from conceptset.reading.reading import Reading

#: Two different words count as alike from this cosine, and as the same at the next.
ALIKE, SAME = 0.5, 0.92
#: Members of the subtree that stand for it in comparisons of meaning.
SUBTREE_SAMPLE = 32
#: The outsider at this rank shows how close a concept comes by chance.
CROWD = 30


def term_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    index, size = indexes.names.terms, len(candidates)
    phrases = [reading.name, *reading.parts, *reading.seed_names]
    parts, seeds = slice(1, 1 + len(reading.parts)), slice(1 + len(reading.parts), len(phrases))
    asked = joined(phrase.ids for phrase in phrases)
    owners, labels = index.labels.pairs(candidates.rows)
    used, tokens = np.unique(index.label_terms.pairs(labels)[1], return_inverse=True)

    in_phrase = np.array([np.isin(asked, phrase.ids) for phrase in phrases])
    in_name, in_seeds = in_phrase[: parts.stop].any(axis=0), in_phrase[seeds].any(axis=0)
    among_asked = _likeness(indexes, asked, asked)[0]
    # What the name says and the seeds do not: a qualifier, or a second branch.
    novelty = in_name * (1 - among_asked[:, in_seeds].max(axis=1, initial=0))
    # What the seeds say and the name does not: the set is wider than they are.
    surplus = in_seeds * (1 - among_asked[:, in_name].max(axis=1, initial=0))
    # What the name says beyond the senses that it was taken in: it narrows them.
    narrowing = in_name & ~np.isin(
        asked, index.ids(frozenset().union(*(s.label for s in reading.meant)))
    )
    if any(sense.is_exact and sense.phrase is reading.name for sense in reading.meant):
        narrowing[:] = False
    in_phrase = np.vstack([in_phrase, in_name | in_seeds])

    alike, contrast = _likeness(indexes, used, asked)
    idf = index.idf[asked]
    weights = np.vstack([in_phrase, novelty, in_seeds - surplus, narrowing]) * idf
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    explained = np.stack([alike[:, terms].max(axis=1, initial=0) for terms in in_phrase], axis=1)
    lengths = index.label_terms.degrees(labels)
    matched, precision, clash = _match_texts(
        lengths, tokens, alike, explained, contrast * in_name, index.idf[used]
    )
    coverage = matched @ weights.T.astype(np.float32)
    novel, shared, narrowed = coverage[:, -3:].T
    both = 2 * coverage[:, :-3] * precision / np.maximum(coverage[:, :-3] + precision, 1e-9)
    is_name = index.is_name(labels)

    def best(values: Floats) -> Floats:
        return group_max(owners, values, size)

    def of_name(values: Floats) -> Floats:
        return group_max(owners[is_name], values[is_name], size)

    part_match = np.stack([best(column) for column in both[:, parts].T], axis=1)
    seeds_match = part_match[candidates.is_seed].max(axis=0)
    unknown = np.full(size, np.nan)
    return {
        "name_terms": best(coverage[:, 0]),
        "name_terms_in_own_name": of_name(coverage[:, 0]),
        "name_match": best(both[:, 0]),
        "part_terms": best(coverage[:, parts].max(axis=1)),
        "part_terms_in_own_name": of_name(coverage[:, parts].max(axis=1)),
        "part_match": part_match.max(axis=1),
        "part_match_over_seeds": (part_match - seeds_match).max(axis=1),
        "part_match_under_best": (part_match - part_match.max(axis=0)).max(axis=1),
        "seed_terms": best(coverage[:, seeds].max(axis=1)),
        "seed_match": best(both[:, seeds].max(axis=1)),
        "shared_terms": best(shared),
        "novel_terms": best(novel) if novelty @ idf > 1 else unknown,
        "narrowing_terms": best(narrowed) if narrowing.any() else np.ones(size),
        "explained": best(precision[:, -1]),
        "explained_own_name": of_name(precision[:, -1]),
        "contrast": of_name(clash),
        "name_novelty": np.full(size, novelty @ idf / max(in_name @ idf, 1e-9)),
        "seed_surplus": np.full(size, surplus @ idf / max(in_seeds @ idf, 1e-9)),
        "narrowing_borne_out": np.full(
            size, (best(narrowed)[candidates.is_inside] > 0.7).mean() if narrowing.any() else 1
        ),
        "narrower_match": np.full(size, (part_match[candidates.is_inside] - seeds_match).max()),
        "outside_match": np.full(
            size, (part_match[~candidates.is_inside] - seeds_match).max(initial=-1)
        ),
        "parts": np.full(size, len(reading.parts)),
        "seeds_match": np.full(size, seeds_match.max()),
    }


def _likeness(indexes: SiteIndexes, terms: Ints, asked: Ints) -> tuple[Floats, Floats]:
    """How alike each term is to each asked one, and how often the two tell siblings apart."""
    same = (terms[:, None] == asked[None, :]).astype(np.float32)
    contrast = np.log1p(indexes.names.contrasts.between(terms, asked), dtype=np.float32)
    if (meaning := indexes.names.meaning) is None:
        return same, contrast
    soft = np.clip((meaning.word_similarity(terms, asked) - ALIKE) / (SAME - ALIKE), 0, 1)
    return np.maximum(same, soft / (1 + contrast / 4)), contrast


@kernel()
def _match_texts(
    lengths: Ints, tokens: Ints, alike: Floats, explained: Floats, contrast: Floats, idf: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each text: how well it has each asked term, how much of it each phrase explains, and
    how strongly a term of it stands in place of a term of the name."""
    matched = np.zeros((len(lengths), alike.shape[1]), np.float32)
    precision = np.zeros((len(lengths), explained.shape[1]), np.float32)
    clash = np.zeros(len(lengths), np.float32)
    end = 0
    for text, length in enumerate(lengths):
        end += length
        total = 1e-9
        for term in tokens[end - length : end]:
            total += idf[term]
            for asked in range(alike.shape[1]):
                matched[text, asked] = max(matched[text, asked], alike[term, asked])
            for phrase in range(explained.shape[1]):
                precision[text, phrase] += idf[term] * explained[term, phrase]
        precision[text] /= total
        for term in tokens[end - length : end]:
            for asked in range(alike.shape[1]):
                if matched[text, asked] < 1 and explained[term, -1] < 1:
                    clash[text] = max(clash[text], contrast[term, asked])
    return matched, precision, clash


def meaning_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    meaning = indexes.names.meaning
    if meaning is None:
        return {}
    phrases = np.array(
        [each.vector for each in (reading.name, *reading.parts, *reading.seed_names)]
    )
    count = 1 + len(reading.parts)
    vectors = meaning.vectors(candidates.rows, unknown=0)
    cosines = vectors @ phrases.T
    name, parts, seeds = cosines[:, 0], cosines[:, 1:count], cosines[:, count:].max(axis=1)
    of_seeds = (phrases[count:] @ phrases.T).max(axis=0)

    inside = np.flatnonzero(candidates.is_inside)
    centre = vectors[inside].mean(axis=0)
    sample = inside[:: -(-len(inside) // SUBTREE_SAMPLE)]
    to_members = vectors @ vectors[sample].T
    to_members[sample, np.arange(len(sample))] = 0
    blend = name + seeds
    rivals = np.append(np.sort(blend[~candidates.is_inside])[::-1], 0)
    return {
        "name_meaning": name,
        "name_meaning_over_seeds": name - of_seeds[0],
        "name_over_seed_meaning": name - seeds,
        "part_meaning": parts.max(axis=1),
        "part_meaning_over_seeds": (parts - of_seeds[1:count]).max(axis=1),
        "part_meaning_under_best": (parts - parts.max(axis=0)).max(axis=1),
        "seed_meaning": seeds,
        "meaning_rank": np.searchsorted(-rivals[:-1], -blend),
        "meaning_under_best": blend - rivals[0],
        "meaning_over_crowd": blend - rivals[:CROWD][-1],
        "meaning_over_members": np.searchsorted(np.sort(blend[inside]), blend) / len(inside),
        "subtree_meaning": vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9),
        "member_meaning": to_members.max(axis=1),
        "seeds_meaning": np.full(len(vectors), of_seeds[0]),
    }
