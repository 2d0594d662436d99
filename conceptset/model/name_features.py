"""How well each candidate's names match the title and the seeds, by words and by meaning."""

import numba
import numpy as np

from conceptset.arrays import Floats, Ints, Numbers, distinct
from conceptset.model.brief import Brief
from conceptset.model.candidates import Candidates
from conceptset.model.evidence import Evidence
from conceptset.model.grouped import group_max

#: Two different words count as alike from this cosine, and as the same at the next.
ALIKE, SAME = 0.5, 0.92
#: Members of the subtree that stand for it in comparisons of meaning.
SUBTREE_SAMPLE = 48
#: The outsider at this rank shows how close a concept comes by chance.
CROWD = 30


def word_features(evidence: Evidence, brief: Brief, candidates: Candidates) -> dict[str, Numbers]:
    index, meaning = evidence.names.words, evidence.names.meaning
    size = len(candidates)
    asked = distinct(np.concatenate(brief.phrase_words))
    owners, texts = index.texts.pairs(candidates.rows)
    used, tokens = np.unique(index.text_words.pairs(texts)[1], return_inverse=True)

    def likeness(words: Ints) -> tuple[Floats, Floats]:
        same = (words[:, None] == asked[None, :]).astype(np.float32)
        contrast = np.log1p(index.contrast(words, asked), dtype=np.float32)
        if meaning is None:
            return same, contrast
        soft = np.clip((meaning.word_similarity(words, asked) - ALIKE) / (SAME - ALIKE), 0, 1)
        return np.maximum(same, soft / (1 + contrast / 4)), contrast

    in_phrase = np.array([np.isin(asked, words) for words in brief.phrase_words])
    parts, ruled_out, seeds = brief.part_columns, brief.ruled_out_columns, brief.seed_columns
    in_title = in_phrase[0] | in_phrase[parts].any(axis=0)
    in_seeds = in_phrase[seeds].any(axis=0)
    among_asked = likeness(asked)[0]
    # What the title says and the seeds do not: a qualifier, or a second branch.
    novelty = in_title * (1 - among_asked[:, in_seeds].max(axis=1, initial=0))
    # What the seeds say and the title does not: the set is wider than they are.
    surplus = in_seeds * (1 - among_asked[:, in_title].max(axis=1, initial=0))
    in_phrase[ruled_out] &= ~(in_title | in_seeds)
    in_phrase = np.vstack([in_phrase, in_title | in_seeds])

    alike, contrast = likeness(used)
    # "Nonviral" is much like "viral" to the encoder, but what was asked for is not ruled out.
    alike[np.ix_(np.isin(used, asked[in_title | in_seeds]), in_phrase[ruled_out].any(axis=0))] = 0
    rarity = index.rarity[asked]
    weights = np.vstack([in_phrase, novelty, in_seeds - surplus]) * rarity
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    explained = np.stack([alike[:, words].max(axis=1, initial=0) for words in in_phrase], axis=1)
    matched, precision, clash = _match_texts(
        index.text_words.degrees(texts),
        tokens,
        alike,
        explained,
        contrast * in_title,
        index.rarity[used],
    )
    coverage = matched @ weights.T.astype(np.float32)
    both = 2 * coverage[:, :-2] * precision / np.maximum(coverage[:, :-2] + precision, 1e-9)
    is_name = np.ones(len(owners), bool)
    is_name[1:] = owners[1:] != owners[:-1]

    def best(values: Floats) -> Floats:
        return group_max(owners, values, size)

    def of_name(values: Floats) -> Floats:
        return group_max(owners[is_name], values[is_name], size)

    def top(values: Floats) -> Floats:
        return values.max(axis=1, initial=0)

    part_match = np.stack([best(column) for column in both[:, parts].T], axis=1)
    seeds_match = part_match[candidates.is_seed].max(axis=0)
    has_novelty = float(novelty @ rarity) > 1
    return {
        "title_words": best(coverage[:, 0]),
        "title_words_in_name": of_name(coverage[:, 0]),
        "title_match": best(both[:, 0]),
        "part_words": best(top(coverage[:, parts])),
        "part_words_in_name": of_name(top(coverage[:, parts])),
        "part_match": top(part_match),
        "part_match_over_seeds": (part_match - seeds_match).max(axis=1),
        "part_match_under_best": (part_match - part_match.max(axis=0)).max(axis=1),
        "seed_words": best(top(coverage[:, seeds])),
        "seed_words_in_name": of_name(top(coverage[:, seeds])),
        "seed_match": best(top(both[:, seeds])),
        "shared_words": best(coverage[:, -1]),
        "novel_words": best(coverage[:, -2]) if has_novelty else np.full(size, np.nan),
        "explained": best(precision[:, -1]),
        "explained_name": of_name(precision[:, -1]),
        "ruled_out_words": of_name(top(coverage[:, ruled_out])),
        "ruled_out_alias": best(top(coverage[:, ruled_out])),
        "contrast": of_name(clash),
        "request_title_novelty": np.full(size, novelty @ rarity / max(in_title @ rarity, 1e-9)),
        "request_seed_surplus": np.full(size, surplus @ rarity / max(in_seeds @ rarity, 1e-9)),
        "request_narrower_match": np.full(
            size, (part_match[candidates.is_inside] - seeds_match).max()
        ),
        "request_outside_match": np.full(
            size, (part_match[~candidates.is_inside] - seeds_match).max(initial=-1)
        ),
        "request_title_parts": np.full(size, len(brief.title.parts)),
        "request_seeds_match": np.full(size, seeds_match.max()),
    }


@numba.njit(cache=True, nogil=True)
def _match_texts(
    lengths: Ints, tokens: Ints, alike: Floats, explained: Floats, contrast: Floats, rarity: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each text: how well it has each asked word, how much of it each phrase explains, and
    how strongly a word of it stands in place of a word of the title."""
    matched = np.zeros((len(lengths), alike.shape[1]), np.float32)
    precision = np.zeros((len(lengths), explained.shape[1]), np.float32)
    clash = np.zeros(len(lengths), np.float32)
    end = 0
    for text, length in enumerate(lengths):
        end += length
        total = 1e-9
        for word in tokens[end - length : end]:
            total += rarity[word]
            for asked in range(alike.shape[1]):
                matched[text, asked] = max(matched[text, asked], alike[word, asked])
            for phrase in range(explained.shape[1]):
                precision[text, phrase] += rarity[word] * explained[word, phrase]
        precision[text] /= total
        for word in tokens[end - length : end]:
            for asked in range(alike.shape[1]):
                if matched[text, asked] < 1 and explained[word, -1] < 1:
                    clash[text] = max(clash[text], contrast[word, asked])
    return matched, precision, clash


def meaning_features(
    evidence: Evidence, brief: Brief, candidates: Candidates
) -> dict[str, Numbers]:
    meaning, phrases = evidence.names.meaning, brief.phrase_vectors
    if meaning is None or phrases is None:
        return {}
    vectors = np.nan_to_num(meaning.vectors(candidates.rows))
    cosines = vectors @ phrases.T
    parts, seeds = cosines[:, brief.part_columns], cosines[:, brief.seed_columns].max(axis=1)
    of_seeds = (phrases[brief.seed_columns] @ phrases.T).max(axis=0)

    inside = np.flatnonzero(candidates.is_inside)
    centre = vectors[inside].mean(axis=0)
    sample = inside[np.argsort(-evidence.usage[candidates.rows[inside]], kind="stable")][
        :SUBTREE_SAMPLE
    ]
    to_members = vectors @ vectors[sample].T
    to_members[sample, np.arange(len(sample))] = 0
    outside = ~candidates.is_inside
    blend = cosines[:, 0] + seeds
    rivals = np.append(np.sort(blend[outside])[::-1], 0)
    ruled_out = cosines[:, brief.ruled_out_columns] - of_seeds[brief.ruled_out_columns]
    return {
        "title_meaning": cosines[:, 0],
        "title_meaning_over_seeds": cosines[:, 0] - of_seeds[0],
        "title_over_seed_meaning": cosines[:, 0] - seeds,
        "part_meaning": parts.max(axis=1),
        "part_meaning_over_seeds": (parts - of_seeds[brief.part_columns]).max(axis=1),
        "part_meaning_under_best": (parts - parts.max(axis=0)).max(axis=1),
        "seed_meaning": seeds,
        "meaning_rank": np.searchsorted(-rivals[:-1], -blend),
        "meaning_under_best": blend - rivals[0],
        "meaning_over_crowd": blend - rivals[:CROWD][-1],
        "meaning_over_members": np.searchsorted(np.sort(blend[inside]), blend) / len(inside),
        "subtree_meaning": vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9),
        "member_meaning": to_members.max(axis=1),
        "ruled_out_meaning": ruled_out.max(axis=1, initial=-1),
        "request_seeds_meaning": np.full(len(vectors), of_seeds[0]),
    }
