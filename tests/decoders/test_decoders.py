"""What tells each system's decoder from a lookalike."""

import itertools
import math
import random

import pytest
import torch
from scipy.optimize import linear_sum_assignment
from tiny import STORY, WORDS, build_model, byte_tokenizer, encode, save_backbone, teach
from torch.testing import assert_close
from transformers import BartForConditionalGeneration

from modeling_berson import (
    BersonForSentenceOrdering,
    BersonProcessor,
    SentenceOrderingPipeline,
    Vectors,
    order_together,
)
from modeling_berson.inputs.entities import OBJECT, OTHER, SUBJECT
from modeling_berson.search.walk import follow

LONGER = [*STORY, "the barn came home", "late rain"]


@pytest.fixture
def orderer(tokenizer):
    return lambda preset, **settings: SentenceOrderingPipeline(
        build_model(preset=preset, **settings), tokenizer, dtype="float32"
    )


def distinct(model):
    """An untrained LSTM gives all sentences nearly one vector."""
    return encode(model, LONGER).adding(sentences=torch.randn(1, 6, 16, generator=torch.Generator().manual_seed(0)))


def steps_of(model, vectors, order):
    return follow(model.decoder(model.backbone, vectors), vectors.mask, torch.tensor([order]))[0]


@pytest.mark.parametrize(
    ("preset", "settings", "changes"), [("manku", {}, True), ("pairwise", {}, False), ("chen-lstm", {}, False),
    ("berson", {"pair_head": "global"}, True), ("berson", {}, False)],
)  # fmt: skip
def test_only_a_global_pair_head_sees_a_third_sentence(preset, settings, changes, orderer):
    one, other = (orderer(preset, **settings)([*STORY[:2], third], return_pairwise=True) for third in STORY[2:])
    assert (abs(one["pairwise"][0][1] - other["pairwise"][0][1]) > 1e-4) == changes


@pytest.mark.parametrize(
    ("summed", "pairs"),
    [("all", lambda order: itertools.combinations(order, 2)), ("neighbours", itertools.pairwise)],
    ids=["all", "neighbours"],
)
def test_manku_weighs_an_order_by_a_sum_of_probabilities(summed, pairs, orderer):
    results = orderer("manku", summed_pairs=summed)(LONGER[:5], top_k=120, return_pairwise=True)
    sums = torch.tensor([sum(one["pairwise"][i][j] for i, j in pairs(one["order"])) for one in results])
    assert_close(torch.tensor([one["score"] for one in results]), (10 * sums).softmax(0), atol=1e-5, rtol=1e-3)


def test_fudecoders_keys_are_only_its_three_heads_which_learn_different_labels():
    model = build_model(preset="fudecoder")
    vectors, decoder, truth = distinct(model), model.decoder, torch.arange(6)[None]
    optimizer = torch.optim.Adam(decoder.parameters(), 1e-2)
    for _ in range(200):
        optimizer.zero_grad()
        decoder.loss(vectors, truth, torch.zeros(1, 6, 6)).backward()
        optimizer.step()
    says = [
        network(vectors.sentences)[1][0].argmin(-1).bool().fill_diagonal_(False)
        for network in (decoder.future, *decoder.history)
    ]
    gaps = torch.arange(6) - torch.arange(6)[:, None]
    assert [one.tolist() for one in says] == [one.tolist() for one in (gaps > 0, gaps == -1, gaps == -2)]
    decoder.key.weight.data.zero_()
    assert steps_of(model, vectors, range(6)).diagonal().exp().tolist() == pytest.approx(
        [1 / left for left in range(6, 0, -1)]
    )


def test_scm_finds_the_best_chain_of_cosines_which_ties_with_its_reverse(orderer):
    scm = orderer("scm")
    best, second = scm(LONGER, top_k=2)
    states = [
        scm.model.backbone(**scm.tokenizer(one, return_tensors="pt")).last_hidden_state[0].mean(0) for one in LONGER
    ]
    cosines = torch.cosine_similarity(torch.stack(states)[:, None], torch.stack(states), dim=-1).tolist()
    optimum = max(
        itertools.permutations(range(6)), key=lambda order: sum(cosines[i][j] for i, j in itertools.pairwise(order))
    )
    assert {tuple(best["order"]), tuple(second["order"])} == {optimum, optimum[::-1]}
    assert best["score"] == pytest.approx(second["score"], rel=1e-3)


def test_a_chain_is_exact_beside_a_document_that_is_too_long_for_its_table(orderer):
    chain = orderer("berson", decoder_type="chain", exact_up_to=4)
    together = chain([STORY, LONGER], top_k=720, batch_size=2, num_beams=1)
    assert [sum(one["score"] for one in results) for results in together] == pytest.approx([1, 1], abs=1e-4)
    narrow = [chain([STORY, LONGER], batch_size=2)[0], chain(STORY)]
    assert narrow[0]["score"] == pytest.approx(narrow[1]["score"], abs=1e-5)


def test_sort_story_solves_an_assignment_and_does_not_sort_by_expected_position(tokenizer):
    chances = torch.tensor([[0.5, 0, 0.5], [0.45, 0.55, 0], [0.6, 0.1, 0.3]])
    model = build_model(preset="sort-story", num_positions=3)
    model.decoder.logits = lambda vectors: chances.log()[None]
    encoded = model.encode(**BersonProcessor(tokenizer, model.config)([STORY[:3]]))
    order = encoded.canonical_indices[0, encoded.search().orders[0]].tolist()
    assert order == linear_sum_assignment(chances.T, maximize=True)[1].tolist() == [2, 1, 0]
    assert order != (chances @ torch.arange(3.0)).argsort().tolist()


def test_sort_story_ties_no_two_places_of_a_long_document(tokenizer):
    def swaps(**settings):
        """How much each swap of two neighbours changes an order's log-probability."""
        model = build_model(preset="sort-story", **settings)
        orders = torch.arange(12).repeat(12, 1)
        for place in range(1, 12):
            orders[place, place - 1], orders[place, place] = place, place - 1
        totals = model.encode(**BersonProcessor(tokenizer, model.config)([WORDS[:12]])).steps(orders[None])[0].sum(1)
        return (totals[1:] - totals[0]).abs()

    assert (swaps(blends_positions=False) < 1e-4).sum() == 7
    assert swaps().min() > 1e-4


def test_re_barts_markers_start_as_the_tokens_for_their_numbers(tmp_path):
    folder = save_backbone(tmp_path, "bart", vocab_size=300)
    (words := byte_tokenizer()).save_pretrained(folder)
    model = BersonForSentenceOrdering.from_encoder_pretrained(folder, "re-bart")
    table, markers = model.get_input_embeddings().weight, model.sentence_encoder.added.weight
    assert_close(markers[7], table[words.convert_tokens_to_ids(["Ġ", "7"])].mean(0))


def test_seq2seq_ties_all_orders_if_its_generators_ignore_their_source(tokenizer):
    model = build_model(preset="seq2seq", sharpness=400)

    def scores():
        return [one["score"] for one in SentenceOrderingPipeline(model, tokenizer, dtype="float32")(STORY, top_k=24)]

    assert max(scores()) > 1.2 / 24
    for weight in [*model.decoder.onwards.encoder.parameters(), *model.decoder.backwards.encoder.parameters()]:
        weight.data.zero_()
    assert scores() == pytest.approx([1 / 24] * 24, rel=1e-2)


def test_the_entity_grid_counts_transitions_apart_for_entities_named_once():
    # The cat is a subject, an object and absent. The mat is "other", in the second sentence alone.
    entities = torch.tensor([[[[7, SUBJECT, 0], [0, 0, 0]], [[7, OBJECT, 0], [9, OTHER, 0]], [[0, 0, 0], [0, 0, 0]]]])
    vectors = Vectors(mask=torch.ones(1, 3, dtype=torch.bool), entities=entities)
    features = build_model(preset="entity-grid").decoder.features(vectors)[0]
    shares = (features[0, 1] + features[1, 2]).view(2, 4, 4)
    cells = [(0, 0, OTHER), (0, OTHER, 0), (1, SUBJECT, OBJECT), (1, OBJECT, 0)]
    assert {tuple(cell): shares[tuple(cell)].item() for cell in shares.nonzero().tolist()} == dict.fromkeys(cells, 0.5)


def test_renaming_a_noun_changes_no_score_of_the_entity_grid(orderer):
    grid, text = orderer("entity-grid"), ["the barn stood", "rain hit the barn", "rain went", "barn , sun"]
    renamed, unlinked = [one.replace("barn", "shed") for one in text], ["the shed stood", *text[1:]]
    own, same, other = (grid.score(one)["log_probability"] for one in (text, renamed, unlinked))
    assert own == pytest.approx(same, abs=1e-5) != other


def test_lapata_equals_the_hand_count_with_no_gradient_step(tokenizer):
    model = build_model(preset="lapata")
    teach(model, [["rain", "sun barn"], ["rain", "sun"], ["barn", "rain"]])
    encoded = model.encode(**BersonProcessor(tokenizer, model.config)([["rain", "sun barn", "zebra"]]))
    rain, both, unknown = encoded.canonical_indices[0]
    links, starts = model.decoder.links(encoded.vectors)[0], model.decoder.starts(encoded.vectors)[0]
    expected = [
        math.log(2.1 / 3.3 * 1.1 / 3.3) / 2,
        math.log(0.1 / 0.3 * 1.1 / 1.3) / 2,
        math.log(2.1 / 3.3),
        math.log(1 / 3),
    ]
    assert [links[rain, both], links[both, rain], starts[rain], links[rain, unknown]] == pytest.approx(
        expected, abs=1e-5
    )
    assert not [weight for weight in model.train().parameters() if weight.requires_grad]


@pytest.mark.parametrize(
    ("settings", "is_blind"),
    [({"preset": "han", "num_decoder_layers": 1}, True), ({"preset": "attordernet"}, False)],
    ids=["han", "lstm"],
)
def test_one_block_of_attention_is_blind_to_the_order_of_the_earlier_sentences(settings, is_blind):
    model = build_model(**settings)
    one, other = (steps_of(model, distinct(model), order)[3] for order in ([0, 1, 2, 3, 4, 5], [1, 0, 2, 3, 4, 5]))
    assert torch.allclose(one, other, atol=1e-6) == is_blind


def test_tgcms_topics_change_the_second_step_and_not_the_first():
    model = build_model(preset="tgcm")
    vectors = encode(model, LONGER)
    assert_close(model.sentence_encoder.word_topics.sum(1).unique().round().unique(), torch.tensor([0.0, 1.0]))
    one, other = (
        steps_of(model, vectors.adding(topics=topics), range(6)) for topics in (vectors.topics, vectors.topics.flip(-1))
    )
    assert one[0].equal(other[0])
    assert not torch.allclose(one[1], other[1], atol=1e-4)


def test_boids_backward_pointer_learns_the_last_sentence_first_and_sways_the_forward_one():
    model = build_model(preset="boid")
    vectors, decoder, optimizer = (
        encode(model, STORY),
        model.decoder,
        torch.optim.Adam(model.decoder.parameters(), 1e-2),
    )
    before = steps_of(model, vectors, range(4))
    decoder.backwards.lstm.weight_hh.data.neg_()
    assert not torch.allclose(before, steps_of(model, vectors, range(4)), atol=1e-4)
    for _ in range(60):
        optimizer.zero_grad()
        decoder.loss(vectors, torch.tensor([[2, 0, 3, 1]]), steps_of(model, vectors, [2, 0, 3, 1])[None]).backward()
        optimizer.step()
    assert decoder.backward_steps(vectors, torch.tensor([[1, 3, 0, 2]]))[0].argmax(1).tolist() == [1, 3, 0, 2]


def test_re_barts_steps_are_a_stock_barts_logits_for_the_unplaced_markers(tokenizer):
    model, size = build_model(preset="re-bart"), len(tokenizer)
    stock = BartForConditionalGeneration(model.config.backbone.__class__(**model.config.backbone.to_dict())).eval()
    stock.model.load_state_dict(model.backbone.state_dict())
    stock.resize_token_embeddings(size + 42, mean_resizing=False).weight.data[size:] = (
        model.sentence_encoder.added.weight
    )
    encoded, order = model.encode(**BersonProcessor(tokenizer, model.config)([STORY])), [2, 0, 3, 1]
    shown = [tokenizer(STORY[index]).input_ids[1:-1] for index in encoded.input_indices[0]]
    source = [
        2,
        size + 40,
        *(piece for marker, text in enumerate(shown) for piece in (size + marker, *text)),
        size + 41,
        3,
    ]
    written = [3, 2, *(size + marker for marker in order[:-1])]
    logits = stock(torch.tensor([source]), decoder_input_ids=torch.tensor([written])).logits[0, 1:, size:]
    expected = torch.stack([logits[step, order[step:]].log_softmax(0)[0] for step in range(4)])
    close = {"atol": 1e-4, "rtol": 1e-4}
    assert_close(steps_of(model, encoded.vectors, order)[range(4), order], expected, **close)
    assert_close(encoded.steps(encoded.input_indices[:, None, order])[0, 0], expected, **close)


def test_re_bart_cuts_sentences_to_fit_and_refuses_more_than_its_markers(orderer):
    document = [f"{word} {other} {STORY[3]}" for word in WORDS[:14] for other in WORDS[:3]]
    assert sorted(orderer("re-bart")(document[:40])["order"]) == list(range(40))
    with pytest.raises(ValueError, match="41 sentences, and this model has markers for 40"):
        orderer("re-bart")(document[:41])
    with pytest.raises(ValueError, match="needs BART"):
        type(build_model().config)(sentence_encoder_type="marked", decoder_type="generative")


def test_a_vote_keeps_each_pairs_majority_whatever_the_shuffle():
    def always(text):
        return lambda record, **_: {"order": [record["sentences"].index(letter) for letter in text]}

    voters = list(map(always, ["bacd", "acbd", "abdc"]))
    assert order_together(voters, list("dcba")) == {"order": [3, 2, 1, 0], "sentences": list("abcd")}
    assert (
        len(
            {tuple(order_together(voters[:2], random.Random(seed).sample("abcd", 4))["sentences"]) for seed in range(9)}
        )
        == 1
    )


def test_added_odds_give_the_order_with_the_best_sum_of_probabilities(orderer):
    both = [orderer("manku"), orderer("b-tsort")]
    one, other = (member(STORY, return_pairwise=True)["pairwise"] for member in both)

    def chance(i, j):
        return 1 / (1 + one[j][i] * other[j][i] / (one[i][j] * other[i][j]))

    best = max(
        itertools.permutations(range(4)),
        key=lambda order: sum(itertools.starmap(chance, itertools.combinations(order, 2))),
    )
    assert order_together(both, STORY, by="odds")["order"] == list(best)
    assert order_together(both, [], by="odds") == {"order": [], "sentences": []}
