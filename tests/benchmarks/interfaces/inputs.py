"""Inputs, drawn at random from a store's own vocabulary and catalogue."""

from itertools import cycle

import numpy as np

#: The sentences of a description. Each takes concepts from within its set, or from outside.
SENTENCES = (
    ("It includes {} and {}.", True),
    ("Patients often also have {} or {}, which are recorded separately.", False),
    ("Exclude {}, and also {}.", True),
    ("The study compares it with {} in adults who have had {}.", False),
)


def draw_branches(vocabulary, random, count):
    standard = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    sizes = vocabulary.descendants.degrees(standard)
    return random.permutation(standard[(sizes >= 10) & (sizes <= 500)])[:count]


def draw_list(vocabulary, random, count):
    """Branches, less a tenth of their concepts, as a person's flat list of ids."""
    rows = vocabulary.descendants.pairs(draw_branches(vocabulary, random, count))[1]
    ids = vocabulary.ids[rows[random.random(len(rows)) < 0.9]].tolist()
    return list(dict.fromkeys(ids))[:count]


def draw_phenotypes(snapshot, random, count):
    """The catalogue's entries of five concepts or more, by name, with their members."""
    sets = snapshot.catalogue.sets
    drawn = random.permutation(np.flatnonzero(sets.members.degrees(np.arange(len(sets))) >= 5))
    # Ten names, joined, must fit in one.
    named = {name: sets.members.of(at) for at in drawn if len(name := sets.name(at)) <= 45}
    return list(named.items())[:count]


def draw_description(vocabulary, random, members, characters):
    text, others = "", np.flatnonzero(vocabulary.is_standard)
    sentences = cycle(SENTENCES)
    while len(text) < characters - 50:
        sentence, is_within = next(sentences)
        names = vocabulary.names(random.choice(members if is_within else others, 2))
        text += f" {sentence.format(*map(str.lower, names))}"
    return text.strip()
