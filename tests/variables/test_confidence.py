import numpy as np
import pytest

from conceptset.variables.confidence import Scores, decide, is_share_known, outside_share


@pytest.mark.parametrize("share", [0, 0.3, 0.8])
def test_recovers_a_planted_share(share):
    # Unit normals at -1.5 and 1.5 have the log likelihood ratio 3x.
    values = np.random.default_rng(0).normal(np.where(np.arange(4000) < 4000 * share, 1.5, -1.5))
    assert outside_share(3 * values) == pytest.approx(share, abs=0.02)


def decided(first, others, sizes=(0, *[100] * 40), **setting):
    """The chosen column and its probability for a variable amid 200 with the scores `others`."""
    values = np.pad(np.array([first] + [others] * 200, np.float32), [(0, 0), (0, len(sizes) - 3)])
    probabilities, chosen = decide(Scores(values, np.array(sizes), True, **setting))
    return chosen[0], probabilities[0, chosen[0]]


def test_a_middling_score_gets_its_class_only_where_most_variables_have_one():
    assert [decided([0, 0.35, 0.1], [0, others, 0])[0] for others in (0.9, 0.1)] == [1, 0]


def test_a_high_score_keeps_its_class_where_nothing_else_has_one():
    assert decided([0, 0.65, 0], [0, 0, 0])[0] == 1


def test_few_examples_lower_the_score_that_a_class_needs():
    assert decided([0, 0.42, 0], [0, 0.1, 0], (0, *[2] * 40))[0] == 1
    assert decided([0, 0.42, 0], [0, 0.1, 0])[0] == 0


def test_a_close_second_halves_the_confidence():
    assert decided([0, 0.9, 0.9], [0, 0.9, 0]) == (1, pytest.approx(0.5, abs=0.01))


def test_what_was_taught_as_no_class_holds_where_all_else_has_one():
    assert decided([0.6, 0.5, 0], [0, 0.9, 0], (1, *[100] * 40)) == (0, 0.5)


def test_a_reviewers_first_classes_are_not_taken_for_all_there_are():
    chosen = [decided([0, 0.1, 0], [0, 0.9, 0], (0, 2, 2), started=s)[0] for s in (0, 1)]
    assert chosen == [1, 0]


def test_lessons_fade_the_shift_which_never_changes_a_choice():
    found = [decided([0, 0.3, 0], [0, 0.1, 0], (0, *[2] * 40), lessons=n) for n in (0, 100, np.inf)]
    chosen, (untaught, taught, unshifted) = zip(*found, strict=True)
    assert len(set(chosen)) == 1
    assert abs(untaught - unshifted) > 0.1 and taught == pytest.approx(unshifted, abs=0.01)


@pytest.mark.parametrize(
    ("unclassed", "answered", "examples_a_class", "is_known"),
    [
        (40, range(0), 0, False),
        (40, range(9), 49, False),
        (40, range(10), 0, True),
        (40, range(0), 50, True),
        (40, range(40, 100), 0, False),
        (3, range(2), 0, False),
        (3, range(3), 0, True),
    ],
)
def test_the_share_is_known_from_answers_for_unclassed_variables_or_from_many_examples(
    unclassed, answered, examples_a_class, is_known
):
    assert is_share_known(set(range(unclassed)), set(answered), examples_a_class) == is_known
