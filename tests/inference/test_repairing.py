import itertools
import json
import math

import pytest
import torch
from tiny import STORY, WORDS, build_model, write_documents

from modeling_berson import BersonProcessor, SentenceOrderingPipeline, pipeline
from modeling_berson.inference.repairing import mend

TALE = [
    "Mia found a seed on her way home from school.",
    "She planted it in the garden that evening.",
    "A week later, a small shoot appeared.",
    "By summer it had grown into a tall sunflower.",
]


class Counting:
    """Stands in for an encoded text of numbers, and expects each to be followed by the lowest that is left."""

    has_costly_beams = False

    def __init__(self, numbers):
        self.numbers, self.sentence_ids = torch.tensor(numbers), torch.tensor([numbers])

    def choices(self, orders):
        is_left = orders.argsort()[..., None, :] >= torch.arange(orders.shape[-1])[:, None]
        is_next = self.numbers == torch.where(is_left, self.numbers, 999).amin(-1, keepdim=True)
        return (12.0 * is_next).masked_fill(~is_left, -torch.inf).log_softmax(-1)

    def steps(self, orders, drop_at):
        return self.choices(orders).gather(-1, orders[..., None])[..., 0]


def moved(order, source, target):
    order = list(order)
    order.insert(target, order.pop(source))
    return order


@pytest.mark.parametrize("size", [4, 11])
@pytest.mark.parametrize("has_costly_beams", [False, True])
def test_any_one_slip_is_undone_by_one_move(size, has_costly_beams, monkeypatch):
    monkeypatch.setattr(Counting, "has_costly_beams", has_costly_beams)
    assert mend(Counting(list(range(size))), size).moved == []
    for move in itertools.permutations(range(size), 2):
        numbers = moved(range(size), *move)
        mended = mend(Counting(numbers), size)
        assert ([numbers[index] for index in mended.order], len(mended.moved)) == (sorted(numbers), 1)


def test_several_slips_are_undone():
    numbers = moved(moved(range(20), 2, 9), 18, 12)
    mended = mend(Counting(numbers), 20)
    assert [numbers[index] for index in mended.order] == sorted(numbers)
    assert sorted(numbers[index] for index in mended.moved) == [2, 18]


@pytest.mark.parametrize("preset", ["berson", "rewriter", "b-tsort"])
@pytest.mark.parametrize("document", [STORY, WORDS[:9], ["rain", "sun", "rain", "home"]])
def test_the_odds_of_a_repair_are_the_models_own_less_the_cost_of_each_move(preset, document, tokenizer):
    model = build_model(preset=preset)
    orderer = SentenceOrderingPipeline(model, tokenizer, dtype="float32", device="cpu")
    given = orderer(document)["sentences"][::-1]
    with torch.no_grad():
        # A margin that leaves each move a cost of 0.001.
        encoded = model.encode(**BersonProcessor(tokenizer, model.config)([given]))
        mended = mend(encoded, len(given), 0.001 - 2 * math.log(len(given) - 1))
    before, after = orderer.score([given, [given[index] for index in mended.order]])
    gain = after["log_probability"] - before["log_probability"]
    assert mended.moved
    assert mended.log_odds == pytest.approx(gain - 0.001 * len(mended.moved), abs=1e-3)


def test_the_default_leaves_a_sound_text_and_mends_a_spoilt_one(berson, tmp_path):
    spoilt = moved(TALE, 3, 0)
    sound, mended, single, empty = pipeline("sentence-ordering").repair([TALE, spoilt, TALE[:1], []])
    assert sound == {"order": [0, 1, 2, 3], "sentences": TALE, "moves": [], "score": 1.0}
    assert (mended["sentences"], mended["moves"]) == (TALE, [{"sentence": TALE[3], "source": 0, "target": 3}])
    assert 0.5 < mended["score"] < 1
    assert (single["order"], empty["order"]) == ([0], [])
    path = write_documents(tmp_path / "a.jsonl", [spoilt])
    assert berson("repair", path)[:2] == (0, "\n".join(TALE) + "\n")
    assert json.loads(berson("repair", path, "--json")[1])["moves"] == mended["moves"]


def test_a_checkpoint_keeps_its_own_margin(model, tokenizer, tmp_path):
    moves = []
    for margin in (None, -50):
        model.config.repair_margin = margin
        SentenceOrderingPipeline(model, tokenizer).save_pretrained(tmp_path / str(margin))
        moves.append(pipeline("sentence-ordering", model=str(tmp_path / str(margin))).repair(STORY)["moves"])
    assert not moves[0]
    assert moves[1]


def test_options_of_ordering_are_refused(checkpoint):
    with pytest.raises(ValueError, match="top_k applies only to ordering"):
        pipeline("sentence-ordering", model=checkpoint).repair(STORY, top_k=2)
