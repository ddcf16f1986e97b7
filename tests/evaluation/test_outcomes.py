import pytest

from modeling_berson.evaluation.outcomes import Case, Outcome, calibration_error

CASE = Case("toy", ["b", "a"], [1, 0])
RIGHT, WRONG = [1, 0], [0, 1]


def test_calibration_error_weighs_each_range_of_scores_by_its_documents():
    confident = [Outcome(CASE, order, score) for order, score in [(RIGHT, 1.0), (RIGHT, 0.9), (WRONG, 0.95)]]
    doubtful = [Outcome(CASE, RIGHT, 0.55)]
    assert calibration_error(confident + doubtful) == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 1 / 4 * (1 - 0.55))


def test_copies_of_a_sentence_may_swap_places_in_a_perfect_match():
    assert Outcome(Case("toy", ["a", "a"], [1, 0]), [0, 1], 1.0).is_perfect
