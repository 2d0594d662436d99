"""Quality and speed of variable mapping, on labelled variables of several studies.

python -m tests.benchmarks.variable_mapping VARIABLES.csv CLASSES.csv [PART...]
"""

import resource
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from conceptset.search.encoder import Encoder, find_encoder
from conceptset.variables.encodings import Encodings
from conceptset.variables.methods import build_mapper, simulate
from conceptset.variables.reading import File, read_classes, read_examples
from conceptset.variables.task import NO_CLASS, Task

SEEDS = (0, 1, 2)
#: Studies with fewer variables than this are held out together.
SMALL_STUDY = 500


class Bench:
    def __init__(self, variables, classes):
        self.classes = read_classes(File.at(Path(classes)))
        self.examples = read_examples(File.at(Path(variables)), self.classes)
        self.encode = Encodings(Encoder(find_encoder()).encode)

    def folds(self):
        sizes = Counter(example.variable.study for example in self.examples)
        groups = {study: study if size >= SMALL_STUDY else "" for study, size in sizes.items()}
        for group in sorted(set(groups.values())):
            held = [groups[example.variable.study] == group for example in self.examples]
            yield [
                [
                    example
                    for example, is_held in zip(self.examples, held, strict=True)
                    if is_held == wanted
                ]
                for wanted in (True, False)
            ]

    def hold_out(self, encode, left_out=lambda fold: (), with_examples=True):
        """The true label, given label and confidence of each study's distinct variables."""
        results = []
        for fold, (test, train) in enumerate(self.folds()):
            classes = {k: text for k, text in self.classes.items() if k not in left_out(fold)}
            examples = [e for e in train if with_examples and e.label in classes]
            task = Task([e.variable for e in test], examples, classes)
            mapping = build_mapper(task, {}, encode).map({})
            for row in distinct(test):
                truth = test[row].label if test[row].label in classes else NO_CLASS
                results.append((truth, mapping.labels[row], mapping.confidence[row]))
        truth, given, confidence = zip(*results, strict=True)
        return np.array(truth), np.array(given), np.array(confidence, float)

    def review(self, examples, classes, budget, seed, encode):
        task = Task([example.variable for example in examples], [], classes)
        mapper = build_mapper(task, {}, encode, seed)
        mapping, answers = simulate(mapper, lambda row: examples[row].label, budget)
        rows = [row for row in distinct(examples) if row not in answers]
        return macro_f1([examples[row].label for row in rows], [mapping.labels[r] for r in rows])


def distinct(examples):
    firsts = {}
    for row, example in enumerate(examples):
        firsts.setdefault((example.variable.study, example.variable.description.lower()), row)
    return list(firsts.values())


def macro_f1(truth, given):
    return round(f1_score(truth, given, labels=sorted(set(truth)), average="macro"), 3)


def calibration_error(right, confidence):
    """The mean gap between confidence and accuracy, over ten bins; NaN if none is stated."""
    right, confidence = right[~np.isnan(confidence)], confidence[~np.isnan(confidence)]
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, right - confidence)).sum() / (len(right) or np.nan)


def describe(name, truth, given, confidence):
    right, classed = truth == given, given != NO_CLASS
    print(
        f"{name}: accuracy {right.mean():.3f}, macro F1 {macro_f1(truth, given)}, "
        f"abstains on {np.mean(given == NO_CLASS):.3f}, "
        f"states a confidence for {np.sum(~np.isnan(confidence))} of {len(given)}, "
        f"calibration error {calibration_error(right, confidence):.3f}, "
        f"{calibration_error(right[classed], confidence[classed]):.3f} where a class is given"
    )


def studies(bench):
    describe("Each study from the others", *bench.hold_out(bench.encode))


def variants(bench):
    describe("Descriptions alone", *bench.hold_out(bench.encode, with_examples=False))
    describe("Without the encoder", *bench.hold_out(None))


def abstention(bench):
    names = np.random.default_rng(0).permutation(list(bench.classes)).tolist()
    runs = [
        bench.hold_out(
            bench.encode, left_out=lambda fold, shift=shift: names[(fold + shift) % 5 :: 5]
        )
        for shift in range(5)
    ]
    truth, given, confidence = map(np.concatenate, zip(*runs, strict=True))
    describe("A fifth of the classes left out", truth, given, confidence)
    outside, abstains = truth == NO_CLASS, given == NO_CLASS
    print(f"  theirs {abstains[outside].mean():.3f}, the rest {abstains[~outside].mean():.3f}")


def reviews(bench):
    for name, classes in (("given", bench.classes), ("not given", {})):
        scores = [bench.review(bench.examples, classes, 100, seed, bench.encode) for seed in SEEDS]
        print(f"100 answers, all studies at once, classes {name}: {scores}")


def single_reviews(bench):
    for name, classes in (("given", bench.classes), ("not given", {})):
        scores = [bench.review(test, classes, 100, 0, bench.encode) for test, _ in bench.folds()]
        print(f"100 answers, one study at a time, classes {name}: {scores}")


def scale(bench):
    """35,000 distinct wordings beside all the examples. Run it alone, for its peak memory."""
    drawn = np.random.default_rng(0).integers(len(bench.examples), size=35_000)
    sources = [bench.examples[row] for row in drawn]
    variables = [
        replace(e.variable, id=str(number), description=f"{e.variable.description} ~{number}")
        for number, e in enumerate(sources)
    ]

    def encode(texts):
        return bench.encode([text.rsplit(" ~", 1)[0] for text in texts])

    bench.encode([example.variable.wording for example in bench.examples])
    start = time.process_time()
    task = Task(variables, bench.examples, bench.classes)
    mapper = build_mapper(task, {}, encode)
    print(f"Opening, encoding aside: {time.process_time() - start:.0f} CPU s")
    for count in (1, 100, 1000):
        mapper.map({row: sources[row].label for row in range(count - 1)})
        start = time.process_time()
        mapper.map({row: sources[row].label for row in range(count)})
        print(f"The question after answer {count}: {time.process_time() - start:.2f} CPU s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (studies, abstention, reviews, single_reviews, variants, scale)
    }
    loaded = Bench(*sys.argv[1:3])
    for wanted in sys.argv[3:] or list(parts)[:-1]:
        parts[wanted](loaded)
