import numpy as np

from conceptset.proposal.stakes import Hierarchy, best_questions, question_values

#: Item 0 is over 1 to 4, and 5 over 6. Item 7 stands alone.
TREE = Hierarchy(
    np.ones(8, int), np.array([1, 2, 3, 4, 6]), np.array([0, 0, 0, 0, 5]), np.ones(5, int)
)


def first_question(probabilities, answered):
    probabilities, is_open = np.array(probabilities), ~np.isin(np.arange(8), answered)
    values = question_values(TREE, probabilities, probabilities > 0.5, is_open)
    return best_questions(values, is_open, 1)[0]


def test_of_equal_doubts_the_one_with_more_under_it_is_asked():
    assert first_question([1, 1, 1, 1, 1, 0.3, 0.3, 0.31], answered=[0]) == 5


def test_a_branch_that_one_answer_brought_is_checked_once():
    probabilities = [1, 0.99, 0.99, 0.99, 0.99, 0, 0, 0.02]
    assert first_question(probabilities, answered=[0]) == 1
    assert first_question(probabilities, answered=[0, 1]) == 7
