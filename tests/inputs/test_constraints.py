import functools
import itertools
import random
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tiny import ALL_PRESETS, STORY, WORDS, build_model, word_tokenizer

from modeling_berson import SentenceOrderingPipeline
from modeling_berson.inputs.constraints import read_constraints

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@functools.cache
def orderer_for(preset):
    return SentenceOrderingPipeline(build_model(preset=preset), word_tokenizer(), dtype="float32", device="cpu")


def obeys(order, fixed, before):
    return all(order[position] == sentence for sentence, position in fixed.items()) and all(
        order.index(earlier) < order.index(later) for earlier, later in before
    )


@st.composite
def constrained(draw, sentences, most):
    """A document, with constraints that one of its orders obeys."""
    document = draw(st.lists(sentences, min_size=1, max_size=most))
    count = len(document)
    order, places = draw(st.permutations(range(count))), st.integers(0, count - 1)
    fixed = {order[place]: place - count * draw(st.booleans()) for place in draw(st.sets(places, max_size=3))}
    pairs = draw(st.lists(st.tuples(places, places), max_size=8))
    return document, fixed, [(order[min(pair)], order[max(pair)]) for pair in pairs if pair[0] != pair[1]]


ANY_STRINGS = st.text(st.characters(exclude_categories=()), max_size=30) | st.sampled_from(["", "rain", "1. sun"])


@seeded
@given(st.lists(constrained(ANY_STRINGS, 9), min_size=1, max_size=3), st.sampled_from(ALL_PRESETS), st.integers(1, 3))
def test_any_strings_come_back_unchanged_in_an_order_that_obeys(cases, preset, num_beams):
    records = [dict(zip(("sentences", "fixed", "before"), case, strict=True)) for case in cases]
    results = orderer_for(preset)(records, num_beams=num_beams, max_partners=4)
    for (document, fixed, before), result in zip(cases, results, strict=True):
        assert sorted(result["order"]) == list(range(len(document)))
        assert result["sentences"] == [document[index] for index in result["order"]]
        assert obeys(result["order"], fixed, before)
        assert 0 <= result["score"] <= 1


@seeded
@given(constrained(st.sampled_from(STORY + WORDS[:2]), 5), st.sampled_from(ALL_PRESETS))
def test_a_full_beam_gives_every_allowed_text_best_first_and_not_renormalised(case, preset):
    document, fixed, before = case
    orderer, orders = orderer_for(preset), list(itertools.permutations(range(len(document))))
    allowed = {tuple(document[index] for index in order) for order in orders if obeys(order, fixed, before)}
    texts = sorted({tuple(document[index] for index in order) for order in orders})
    scores = dict(zip(texts, (result["score"] for result in orderer.score(texts)), strict=True))
    assert sum(scores.values()) == pytest.approx(1, abs=1e-3)

    # Its batch mate pads it.
    results, _ = orderer([{"sentences": document, "fixed": fixed, "before": before}, WORDS[:7]], top_k=120)
    assert Counter(tuple(result["sentences"]) for result in results) == Counter(allowed)
    assert all(obeys(result["order"], fixed, before) for result in results)
    found = [result["score"] for result in results]
    assert found == sorted(found, reverse=True)
    assert found == pytest.approx([scores[tuple(result["sentences"])] for result in results], abs=1e-3)


def test_constraints_are_refused_exactly_when_no_order_obeys_them():
    generator, verdicts = random.Random(0), Counter()
    for _ in range(1500):
        count = generator.randint(2, 5)
        fixed = {generator.randrange(count): generator.randrange(-count, count) for _ in range(generator.randint(0, 2))}
        before = [generator.sample(range(count), 2) for _ in range(generator.randint(1, 4))]
        is_possible = any(obeys(order, fixed, before) for order in itertools.permutations(range(count)))
        verdicts[is_possible] += 1
        if is_possible:
            assert read_constraints([{"fixed": fixed, "before": before}], count, "It")
        else:
            with pytest.raises(ValueError, match="contradictory"):
                read_constraints([{"fixed": fixed, "before": before}], count, "It")
    assert min(verdicts.values()) > 300


@pytest.mark.parametrize("hurried", list(itertools.permutations(range(5), 3)))
def test_a_beam_of_one_looks_ahead_where_masking_would_dead_end(hurried):
    first, second, last = hurried
    order = orderer_for("berson")(
        [*STORY, "home"], fixed={last: 2}, before=[(first, last), (second, last)], num_beams=1
    )
    assert set(order["order"][:2]) == {first, second}


def test_a_narrow_beam_is_not_spent_on_copies_that_read_the_same():
    results = orderer_for("berson")(["rain"] * 4 + ["sun", "home"], before=[(0, 4), (2, 5)], top_k=6, num_beams=1)
    assert len({tuple(result["sentences"]) for result in results}) == 6


def test_copies_keep_their_input_order_unless_constrained():
    assert orderer_for("berson")(["rain"] * 4, fixed={"3": 0})["order"] == [3, 0, 1, 2]


def test_constraints_may_come_from_a_tables_cells():
    assert orderer_for("berson")({"sentences": STORY, "fixed": '{"3": 0}', "before": float("nan")})["order"][0] == 3


def test_the_calls_constraints_join_the_records():
    result = orderer_for("berson")({"sentences": STORY, "fixed": {"2": 0, "1": None}}, fixed={0: -1}, before=[(3, 1)])
    assert result["order"] == [2, 3, 1, 0]


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        ({"fixed": {0: 1, 1: 0, 3: -3}}, ValueError, r"obeys fixed \{0: 1\}, fixed \{3: -3\}\."),
        (
            {"before": [(0, 1), (3, 2), (1, 2), (2, 0)]},
            ValueError,
            r"obeys before \(0, 1\), before \(1, 2\), before \(2, 0",
        ),
        ({"fixed": {2: 0}, "before": [(0, 1), (1, 2)]}, ValueError, r"obeys fixed \{2: 0\}, before \(1, 2\)\."),
        ({"before": [(1, 1)]}, ValueError, r"before \(1, 1\)"),
        ({"fixed": {4: 0}}, ValueError, "sentence 4, but there are 4"),
        ({"fixed": {0: -5}}, ValueError, "position -5"),
        ({"fixed": {"first": 0}}, TypeError, "whole number"),
        ({"fixed": [0, 1]}, TypeError, "must map"),
        ({"before": (0, 3)}, TypeError, "list of pairs"),
    ],
)
def test_a_bad_constraint_is_named_without_the_innocent_ones(rules, error, message):
    with pytest.raises(error, match=message):
        orderer_for("berson")(STORY, **rules)


@seeded
@given(constrained(st.sampled_from(["rain"] * 4 + WORDS[:2]), 8), st.integers(1, 3), st.randoms(use_true_random=False))
@example((["so", "rain", "so", "so", "so", "so", "sun", "so"], {}, [(0, 3), (2, 6), (5, 6)]), 2, random.Random(0))
def test_repeated_sentences_under_constraints_are_blind_to_the_shuffle(case, num_beams, generator):
    document, fixed, before = case
    records = []
    for _ in range(6):
        shuffle = generator.sample(range(len(document)), len(document))
        moved = shuffle.index
        rules = {
            "fixed": {moved(one): fixed[one] for one in fixed},
            "before": [list(map(moved, one)) for one in before],
        }
        records.append({"sentences": [document[index] for index in shuffle], **rules})
    assert len({tuple(one["sentences"]) for one in orderer_for("berson")(records, num_beams=num_beams)}) == 1


@pytest.mark.parametrize("options", [{"top_k": 10**9}, {"num_beams": 10**9}, {"top_k": 9000}])
def test_a_search_too_wide_for_memory_is_refused(options):
    with pytest.raises(ValueError, match="at most"):
        orderer_for("berson")(WORDS[:16], **options)
