import itertools
from collections import Counter

import pytest
from tiny import STORY


def brute_force(model, process, document):
    """Every distinct text with its probability, best first."""
    orders = list(itertools.permutations(range(len(document))))
    probabilities = model(**process([document] * len(orders)), labels=orders).log_probability.exp().tolist()
    texts = Counter()
    for order, probability in zip(orders, probabilities, strict=True):
        texts[tuple(document[index] for index in order)] += probability
    return texts.most_common()


@pytest.mark.parametrize("document", [STORY, [*STORY, "home"], ["rain", "sun", "rain", "home", "sun"], ["rain"] * 3])
def test_a_wide_beam_equals_brute_force(document, model, process):
    texts, probabilities = zip(*brute_force(model, process, document), strict=True)
    found = model.order(**process([document]), top_k=130)
    orders, rest = found.orders[0, : len(texts)].tolist(), found.orders[0, len(texts) :]
    assert [tuple(document[index] for index in order) for order in orders] == list(texts)
    assert found.log_probabilities[0].exp().tolist() == pytest.approx([*probabilities, *[0] * len(rest)], abs=1e-5)
    assert (rest == -100).all()


def test_copies_stay_in_input_order(model, process):
    for order in model.order(**process([["rain", "sun", "rain", "rain"]]), top_k=4).orders[0].tolist():
        assert [index for index in order if index != 1] == [0, 2, 3]


def test_a_beam_of_one_takes_the_likeliest_sentence_at_each_step(model, process):
    inputs = process([[*STORY, "home", "late"]])
    orders = model.order(**inputs, num_beams=1).orders
    assert model(**inputs, labels=orders).step_log_probabilities.argmax(-1).equal(orders)


@pytest.mark.parametrize(("options", "error"), [({"num_beams": 0}, ValueError), ({"top_k": 1.5}, TypeError)])
def test_bad_options_are_named(options, error, model, process):
    with pytest.raises(error, match=next(iter(options))):
        model.order(**process([STORY]), **options)
