"""The default method: a linear classifier over words, letters, names, meaning and neighbours."""

from collections import Counter
from dataclasses import replace

import numpy as np

from conceptset.arrays import Floats, Ints
from conceptset.variables.confidence import decide
from conceptset.variables.questions import choose_questions
from conceptset.variables.ridge import Ridge
from conceptset.variables.task import Answers, Mapping, Task, Variable, balanced_sample, definitions
from conceptset.variables.text import words
from conceptset.variables.vectors import Encode, Vectorizer, numbered

#: The factorised matrix takes 4 bytes times the square of this.
MAX_EXAMPLES = 10_000
#: An example's penalty grows with its class's size, so that small classes are not drowned.
EXAMPLE_PENALTY, BALANCE = 0.3, 0.3
DEFINITION_PENALTY, ANSWER_PENALTY = 0.3, 0.7
#: Beside few classes, anything at all would score high for one. Nonsense that is taught to score
#: 0 does what other classes would: there is this much of it for each class that is lacking.
ENOUGH_CLASSES, NONSENSE_A_CLASS, NONSENSE_PENALTY = 30, 5, 1.0


class Classifier:
    def __init__(self, task: Task, encode: Encode | None, seed: int = 0) -> None:
        self._task, self._seed, random = task, seed, np.random.default_rng(seed)
        self._declared, self._with_encoder = task.labels(), encode is not None
        defined = definitions({name: task.classes.get(name, "") for name in self._declared})
        lacking = max(0, ENOUGH_CLASSES - len(self._declared))
        # Apart from the dictionary's own studies, whose ids and rows they may repeat.
        taught = [replace(e.variable, study=f"\0{e.variable.study}") for e in task.examples]
        invented = [*(e.variable for e in defined), *_nonsense(task, lacking, random)]
        self._vectorizer, size = Vectorizer(encode), len(task.variables)
        vectors = self._vectorizer.fit([*task.variables, *taught, *invented])
        self._vectors = vectors[:size]

        kept = balanced_sample(task.examples, MAX_EXAMPLES, random)
        labels = [task.examples[row].label for row in kept]
        sizes, self._nonsense = Counter(labels), len(invented) - len(defined)
        self._labels = labels + [definition.label for definition in defined]
        penalties = [EXAMPLE_PENALTY * sizes[label] ** BALANCE for label in labels]
        penalties += [DEFINITION_PENALTY] * len(defined) + [NONSENSE_PENALTY] * self._nonsense
        vectors = vectors[size + np.append(kept, len(taught) + np.arange(len(invented)))]
        self._ridge = Ridge(vectors, np.array(penalties))
        self._wordings = numbered([variable.wording for variable in task.variables])[1]

    def map(self, answers: Answers) -> Mapping:
        classes, scores, sizes = self._scores(answers)
        probabilities, chosen = decide(scores, sizes, self._with_encoder)
        random = np.random.default_rng([self._seed, len(answers)])
        questions = choose_questions(self._vectors, scores, self._unasked(answers), random)
        return Mapping.of(classes, probabilities, chosen.tolist(), answers, questions)

    def _scores(self, answers: Answers) -> tuple[list[str], Floats, Ints]:
        """The labels; for each variable, near 1 for its own and 0 for others; their examples."""
        classes = self._task.labels(answers.values())
        new = definitions(dict.fromkeys(classes[len(self._declared) :], ""))
        extra = self._vectors[np.array(list(answers), int)]
        if new:
            extra += self._vectorizer.lone([definition.variable for definition in new])
        penalties = np.array([ANSWER_PENALTY] * len(answers) + [DEFINITION_PENALTY] * len(new))
        columns = {name: column for column, name in enumerate(classes)}
        labels = [*self._labels, *answers.values(), *(definition.label for definition in new)]
        targets = np.eye(len(classes), dtype=np.float32)[[columns[label] for label in labels]]
        targets = np.insert(targets, [len(self._labels)] * self._nonsense, 0, axis=0)
        scores = self._ridge.scores(targets, extra, penalties, self._vectors)
        return classes, scores, targets.sum(axis=0).astype(int)

    def _unasked(self, answers: Answers) -> Ints:
        """One variable of each wording that has no answer; once there is none, the repeats."""
        unanswered = np.delete(np.arange(len(self._wordings)), list(answers))
        fresh = unanswered[~np.isin(self._wordings[unanswered], self._wordings[list(answers)])]
        firsts = fresh[np.unique(self._wordings[fresh], return_index=True)[1]]
        return firsts if len(firsts) else unanswered


def _nonsense(task: Task, lacking: int, random: np.random.Generator) -> list[Variable]:
    """Words of the dictionary, drawn with no regard to how common they are."""
    used = sorted({word for variable in task.variables for word in words(variable.text)})
    count = min(lacking * NONSENSE_A_CLASS, len(used) // 10)
    drawn = random.integers(max(len(used), 1), size=(count, 4))
    return [
        Variable("", used[name], " ".join(used[word] for word in rest)) for name, *rest in drawn
    ]
