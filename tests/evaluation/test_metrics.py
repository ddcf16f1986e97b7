import random

import evaluate
import pytest
import torch
from scipy.stats import kendalltau

from modeling_berson import ordering_metrics
from modeling_berson.evaluation import EVALUATE_MODULE
from modeling_berson.evaluation.shuffling import shuffle_documents

# In true positions the predictions read 4 0 1 2 3, then 0 2 1, then 0 1.
PREDICTIONS = [[0, 4, 3, 2, 1], [0, 2, 1], [1, 0]]
REFERENCES = [[4, 3, 2, 1, 0], [0, 1, 2], [1, 0]]
EXPECTED = {
    "accuracy": 3 / 10,
    "macro_accuracy": (0 + 1 / 3 + 1) / 3,
    "pmr": 1 / 3,
    "kendall_tau": (1 / 5 + 1 / 3 + 1) / 3,
    "lcs": (4 + 2 + 2) / 10,
    "rouge_s": (6 / 10 + 2 / 3 + 1) / 3,
    "first": 2 / 3,
    "last": 1 / 3,
    "within_1": 9 / 10,
    "within_2": 9 / 10,
    "within_3": 9 / 10,
}


def test_a_worked_example():
    assert ordering_metrics(predictions=PREDICTIONS, references=REFERENCES) == pytest.approx(EXPECTED)


def test_within_k_counts_displacements():
    metrics = ordering_metrics([[3, 2, 5, 1, 4, 0]], [range(6)])
    assert [metrics[f"within_{k}"] * 6 for k in (1, 2, 3)] == pytest.approx([2, 3, 5])


def test_the_evaluate_module_gives_the_same(tmp_path):
    metric = evaluate.load(EVALUATE_MODULE, cache_dir=str(tmp_path))
    assert metric.compute(predictions=PREDICTIONS, references=REFERENCES) == pytest.approx(EXPECTED)
    assert metric.compute(predictions=[[1, 0]], references=[[0, 1]], sentences=[["a", "a"]])["pmr"] == 1


def test_tau_agrees_with_scipy():
    generator = random.Random(0)
    for length in range(2, 30):
        predicted, true = (generator.sample(range(length), length) for _ in range(2))
        expected = kendalltau(*([order.index(i) for i in range(length)] for order in (predicted, true))).statistic
        assert ordering_metrics([predicted], [true])["kendall_tau"] == pytest.approx(expected)


def test_repeats_are_interchangeable_given_the_sentences():
    assert ordering_metrics([[2, 1, 0]], [[0, 1, 2]])["kendall_tau"] == -1
    assert set(ordering_metrics([[2, 1, 0]], [[0, 1, 2]], sentences=[["a", "b", "a"]]).values()) == {1}


def test_a_document_with_nothing_to_order_scores_one():
    assert set(ordering_metrics([[0], []], [[0], []]).values()) == {1}


def test_padded_tensors_are_read():
    assert ordering_metrics(torch.tensor([[1, 0, -100]]), torch.tensor([[0, 1, -100]]))["kendall_tau"] == -1


@pytest.mark.parametrize(
    ("predictions", "references"), [([[0, 0]], [[0, 1]]), ([[0]], [[0, 1]]), ([[0]], [[0], [0]]), ([], [])]
)
def test_what_is_no_pair_of_orders_is_refused(predictions, references):
    with pytest.raises(ValueError, match=r"once|one"):
        ordering_metrics(predictions, references)


def test_a_shuffle_is_seeded_and_its_reference_undoes_it():
    document = list("abcdefgh")
    (shuffled,), (reference,) = shuffle_documents([document], seed=1)
    assert [shuffled[index] for index in reference] == document != shuffled
    assert shuffle_documents([document], seed=1)[0] == [shuffled] != shuffle_documents([document], seed=2)[0]
