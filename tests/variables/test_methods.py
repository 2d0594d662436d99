from dataclasses import replace

import numpy as np
import pytest

from conceptset.errors import LimitError
from conceptset.variables.confidence import Scores
from conceptset.variables.leftovers import suggest_classes
from conceptset.variables.methods import build_mapper, simulate
from conceptset.variables.questions import choose_questions
from conceptset.variables.ridge import Ridge
from conceptset.variables.task import (
    MAX_CLASSES,
    NO_CLASS,
    Task,
    Variable,
    balanced_sample,
)
from conceptset.variables.vectors import Vectorizer
from tests.studies import KEY_WORDS, UNRELATED, invent_study

TAUGHT, NEW = invent_study("a", 12), invent_study("b", seed=1)
VARIABLES, TRUTH = [e.variable for e in NEW], [e.label for e in NEW]


def mapper(task, glossary=None):
    return build_mapper(task, glossary or {}, None)


def test_maps_one_study_from_another():
    assert mapper(Task(VARIABLES, TAUGHT)).map({}).labels == TRUTH


def test_an_answer_is_never_overruled_nor_asked_again():
    wrong = next(label for label in KEY_WORDS if label != TRUTH[0])
    mapping = mapper(Task(VARIABLES, TAUGHT)).map({0: wrong, 1: NO_CLASS, 2: "Tea"})
    assert mapping.labels[:3] == [wrong, NO_CLASS, "Tea"]
    assert mapping.confidence[:3] == [1, 1, 1]
    assert mapping.questions and not {0, 1, 2} & set(mapping.questions)


@pytest.mark.parametrize("texts", [["?"], ["", "a", "a", "血圧"]])
def test_a_review_from_nothing_asks_each_variable_once(texts):
    task = Task([Variable(str(row), "", text) for row, text in enumerate(texts)])
    mapping, answers = simulate(mapper(task), lambda row: "Tea" * (row % 2), 99)
    assert (len(answers), mapping.questions) == (len(texts), [])


def test_a_review_finds_the_classes_and_learns_them():
    mapping, _ = simulate(mapper(Task(VARIABLES)), TRUTH.__getitem__, 12)
    assert mapping.labels == TRUTH


def test_unrelated_variables_get_no_class_and_are_grouped():
    strangers = [Variable(f"c{n}", "", f"{text} {n}", "c") for n, text in enumerate(UNRELATED * 4)]
    mapping = mapper(Task(VARIABLES + strangers, TAUGHT)).map({})
    assert mapping.labels == TRUTH + [NO_CLASS] * len(strangers)
    assert mapping.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-4)
    groups = suggest_classes(VARIABLES + strangers, mapping.labels, None)
    assert sorted(group.name.lower() for group in groups) == sorted(UNRELATED)


def test_a_glossary_explains_an_abbreviation():
    task = Task([*VARIABLES, Variable("x", "", "Q.Z.")], TAUGHT)
    assert mapper(task).map({}).labels[-1] != "Ferritin"
    assert mapper(task, {"qz": ["serum ferritin"]}).map({}).labels[-1] == "Ferritin"


def test_sorting_the_examples_by_class_changes_nothing():
    by_class = sorted(TAUGHT, key=lambda example: example.label)
    first, second = (mapper(Task(VARIABLES, rows)).map({}) for rows in (TAUGHT, by_class))
    assert first.confidence == pytest.approx(second.confidence, abs=1e-3)


@pytest.mark.parametrize("cuts", [[], [20], [1, 2, 25, 26, 28]])
def test_examples_in_batches_give_the_same_fit_as_all_at_once(cuts):
    random = np.random.default_rng(len(cuts))
    vectors = Vectorizer(lambda texts: random.random((len(texts), 5), np.float32)).fit(VARIABLES)
    targets, penalties = random.random((32, 3), np.float32), 0.2 + random.random(32)
    matrix = np.hstack([vectors.terms.toarray(), vectors.meaning])
    products = matrix @ matrix.T
    ridge = Ridge.untaught(vectors)
    for rows in np.split(np.arange(32), cuts):
        ridge = ridge.taught(vectors[rows], targets[rows], penalties[rows])
    assert ridge.scores == pytest.approx(
        products @ np.linalg.solve(products + np.diag(penalties), targets), abs=1e-3
    )


def test_the_mapping_does_not_depend_on_the_way_to_its_answers():
    task, random = Task(VARIABLES, classes={"Grip": ""}), np.random.default_rng(0)
    used, answers = mapper(task), {}
    for _ in range(25):
        if answers and random.random() < 0.3:
            answers.popitem()
        else:
            answers[int(random.integers(8))] = str(random.choice([NO_CLASS, *KEY_WORDS]))
        found, fresh = used.map(answers), mapper(task).map(answers)
        assert found.classes == fresh.classes
        assert found.probabilities == pytest.approx(fresh.probabilities, abs=1e-3)


def test_two_answers_do_not_pull_in_the_rest_of_a_small_dictionary():
    topics = [*UNRELATED, "grip strength", "coffee", "hearing", "ferritin", "sleep", "pets"]
    task = Task([Variable(topic, "", topic) for topic in topics])
    assert mapper(task).map({0: "Postcode", 1: "Car"}).labels[2:] == [NO_CLASS] * 8


def test_a_wording_is_asked_about_once():
    twins = [replace(variable, id=f"{variable.id}x") for variable in VARIABLES[:6]]
    questions = mapper(Task(VARIABLES[:6] + twins)).map({0: TRUTH[0]}).questions
    assert sorted(row % 6 for row in questions) == [1, 2, 3, 4, 5]


def test_the_next_answer_is_learnt_alone_and_its_undoing_is_free(monkeypatch):
    classifier, taught, batches = mapper(Task(VARIABLES, TAUGHT)), Ridge.taught, []
    monkeypatch.setattr(
        Ridge, "taught", lambda *args: batches.append(len(args[1])) or taught(*args)
    )
    for count in (5, 6, 5):
        classifier.map(dict(enumerate(TRUTH[:count])))
    assert batches == [5, 1]


@pytest.mark.parametrize(("started", "first"), [(0, 0), (1, 1)])
def test_a_poor_fit_comes_before_a_close_call_while_classes_are_being_found(started, first):
    vectors = Vectorizer(None).fit([Variable("", "", text) for text in UNRELATED[:2]])
    values = np.array([[0, 0.6, 0.58], [0, 0.15, 0]], np.float32)
    scores = Scores(values, np.array([0, 2, 2]), False, started)
    assert choose_questions(vectors, scores, np.arange(2))[0] == first


def test_neighbours_are_of_one_study():
    def first_vector(other_study):
        variables = [Variable("1", "", "grip", "a"), Variable("2", "", "tea", other_study)]
        return Vectorizer(None).fit(variables).terms[:1]

    assert first_vector("a").nnz == first_vector("b").nnz + 1


def test_a_sample_of_examples_spares_the_small_classes():
    examples = [replace(e, label="Rare" if row < 3 else "Common") for row, e in enumerate(TAUGHT)]
    kept = balanced_sample(examples + examples, 10, np.random.default_rng(0))
    assert len(kept) == 10 and {0, 1, 2} <= set(kept) and max(kept) < len(examples)


def test_too_many_classes_are_refused():
    with pytest.raises(LimitError):
        Task(VARIABLES, [], {f"Class {number}": "" for number in range(MAX_CLASSES + 1)})


@pytest.mark.parametrize(
    "stranger", ["Respondent number", "Marital status", "Highest school grade"]
)
def test_a_stranger_among_a_few_good_fits_gets_no_class(stranger):
    classes = {"Systolic blood pressure": "", "Height": "Standing height", "Weight": "Body weight"}
    texts = [stranger, "Systolic blood pressure", "Body weight"]
    task = Task([Variable(str(row), "", text) for row, text in enumerate(texts)], [], classes)
    assert mapper(task).map({}).labels == [NO_CLASS, "Systolic blood pressure", "Weight"]


def test_predictions_follow_a_class_that_is_renamed_merged_or_deleted():
    renamed = {"Grip": "Strength", "Coffee": "Ferritin", "Hearing": None}
    mapping = mapper(Task(VARIABLES, TAUGHT)).map({}, renamed)
    assert sorted(mapping.classes) == [NO_CLASS, "Ferritin", "Strength"]
    assert mapping.labels == [renamed.get(label, label) or NO_CLASS for label in TRUTH]


def test_suggested_classes_are_named_by_their_subject_and_hold_no_answered_variable():
    texts = [f"{what} (mmol/L) {n}" for n, what in enumerate(["Urea", "Urea", "Blood urea"] * 2)]
    texts += [
        f"Use of {what} in the past year" for what in ("inhalers", "an inhaler", "steroid inhalers")
    ]
    variables = [Variable(str(row), "", text) for row, text in enumerate(texts)]
    groups = suggest_classes(variables, [NO_CLASS] * len(texts), None, answered=[0])
    assert {group.name: group.rows for group in groups} == {
        "Urea": [1, 2, 3, 4, 5],
        "Inhalers": [6, 7, 8],
    }


def test_a_class_found_from_its_description_alone_is_as_sure_as_it_is_right():
    classes = {name: f"Quantitative measure of {name} in a participant" for name in KEY_WORDS}
    strangers = [Variable(f"c{n}", "", f"{text} {n}", "c") for n, text in enumerate(UNRELATED * 4)]
    mapping = mapper(Task(VARIABLES + strangers, [], classes)).map({})
    labels, truth = np.array(mapping.labels), np.array(TRUTH + [NO_CLASS] * len(strangers))
    classed = labels != NO_CLASS
    assert classed.sum() > len(VARIABLES) / 2
    accuracy = np.mean(labels[classed] == truth[classed])
    assert np.array(mapping.confidence)[classed].mean() == pytest.approx(accuracy, abs=0.1)
