"""Invented studies, in which each class has its own key words amid shared filler."""

import numpy as np

from conceptset.formats.tables import write_csv
from conceptset.variables.task import Example, Variable

KEY_WORDS = {
    "Grip": ["grip strength", "handgrip force", "dynamometer grip"],
    "Coffee": ["cups of coffee", "coffee drinking", "espresso coffee intake"],
    "Hearing": ["hearing threshold", "audiometry hearing loss", "hearing in noise"],
    "Ferritin": ["serum ferritin", "ferritin level", "ferritin assay"],
}
UNRELATED = ["postal district", "vehicle ownership", "library membership", "shoe colour"]
FILLERS = ["at baseline", "second round", "self reported", "derived", "repeat", "by nurse"]


def invent_study(study, size=8, seed=0):
    """`size` examples of each class, with different wordings, in random order."""
    random = np.random.default_rng(seed)
    rows = [
        (label, f"{phrases[turn % len(phrases)]} {random.choice(FILLERS)} {turn}")
        for label, phrases in KEY_WORDS.items()
        for turn in range(size)
    ]
    return [
        Example(Variable(f"{study}{number}", f"v{number}", rows[row][1], study), rows[row][0])
        for number, row in enumerate(random.permutation(len(rows)))
    ]


def as_csv(examples):
    rows = [
        [e.variable.study, e.variable.id, e.variable.name, e.variable.description, e.label]
        for e in examples
    ]
    return write_csv([["study", "variable_id", "name", "description", "class"], *rows])
