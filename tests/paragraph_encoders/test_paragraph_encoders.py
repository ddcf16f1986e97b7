"""What tells each system's paragraph encoder from a lookalike."""

from dataclasses import replace

import pytest
import torch
from tiny import STORY, build_model, encode
from torch.testing import assert_close

from modeling_berson import BersonProcessor, DataCollatorForSentenceOrdering, Vectors

ONE_PERSON = [f"mia {verb}" for verb in ("ran", "came home", "went out late", "began", "got wet")]


def read(model, vectors, order):
    return model.paragraph_encoder(Vectors(mask=vectors.mask, sentences=vectors.sentences[:, order]))


@pytest.mark.parametrize(
    ("preset", "is_blind"), [("attordernet", True), ("v-lstm", True), ("gong-lstm", False), ("refresh", False)]
)
def test_only_an_lstm_over_the_sentences_sees_their_order_and_trains_on_fresh_shuffles(preset, is_blind):
    model = build_model(preset=preset)
    vectors = encode(model, STORY)
    one, other = (read(model, vectors, order) for order in ([0, 1, 2, 3], [2, 0, 3, 1]))
    starts = [found.get("start", found.in_context.mean(1)) for found in (one, other)]
    assert torch.allclose(*starts, atol=1e-6) == is_blind
    readings = {tuple(read(model.train(), vectors, [0, 1, 2, 3]).in_context.flatten().tolist()) for _ in range(6)}
    assert (len(readings) == 1) == is_blind


def test_v_lstms_start_follows_its_cycles_while_its_keys_stay_the_sentences():
    many, few = (encode(build_model(preset="v-lstm", read_cycles=cycles), STORY) for cycles in (10, 2))
    assert not torch.allclose(many.start, few.start, atol=1e-4)
    assert "keys" not in many
    assert many.sentences.equal(few.sentences)


def test_without_the_global_state_an_edit_reaches_only_a_sentences_neighbours():
    model = build_model(preset="se-graph")
    encoder, vectors = model.paragraph_encoder, encode(model, ["rain", "rain sun", "sun barn", "barn home", "wet"])
    graph = encoder.graph(vectors)
    assert sorted(graph.links[0].sum(1).tolist()) == [0, 1, 1, 2, 2]
    encoder.network.whole.forward = lambda inputs, state: torch.zeros_like(state)
    for edited in range(5):
        is_edited = torch.arange(5) == edited
        other = replace(graph, sentences=graph.sentences + is_edited[:, None])
        changed = (encoder.network(graph)[0] - encoder.network(other)[0])[0].abs().amax(1) > 1e-7
        assert changed.equal(is_edited | graph.links[0, edited].bool())


@pytest.mark.parametrize(("preset", "links"), [("se-graph", 20), ("pruned-graph", 10)])
def test_pruning_leaves_each_sentence_two_neighbours(preset, links):
    model = build_model(preset=preset)
    assert model.paragraph_encoder.graph(encode(model, ONE_PERSON)).links.sum() == links


@pytest.mark.parametrize(("preset", "naming"), [("se-graph", 2), ("pruned-graph", 3)])
def test_in_the_pruned_graph_a_pronoun_stands_for_the_commonest_entity(preset, naming):
    model = build_model(preset=preset)
    assert (
        model.paragraph_encoder.graph(encode(model, ["mia ran", "mia came", "she went"])).roles.count_nonzero()
        == naming
    )


def test_irse_predicts_again_only_its_unsure_links():
    model = build_model(preset="irse-graph")
    encoder, asked = model.paragraph_encoder, []
    graph = encoder.graph(encode(model, ONE_PERSON[:3]))

    def odds(first, second, third):
        upper = torch.tensor([[[0.5, first, second], [0.5, 0.5, third], [0.5] * 3]]).logit()
        return upper - upper.mT

    encoder.initial.forward = lambda graph, weights: odds(0.9, 0.6, 0.3)
    encoder.refining.forward = lambda graph, weights: (
        asked.append(weights[0, [0, 0, 1], [1, 2, 2]].tolist()) or odds(0.01, 0.95, 0.4)
    )
    weights = encoder.weights(graph)[0]
    assert weights[[0, 0, 1], [1, 2, 2]].tolist() == pytest.approx([0.9, 0.95, 0.4])
    assert asked == [pytest.approx([0.9, 0.5, 0.5]), pytest.approx([0.9, 0.95, 0.5])]
    assert_close(weights + weights.T, torch.ones(3, 3))


def test_irses_labels_change_none_of_its_weights(tokenizer):
    model = build_model(preset="irse-graph").train()
    inputs = BersonProcessor(tokenizer, model.config)([ONE_PERSON])
    one, other = (model(**inputs, labels=[labels]) for labels in ([0, 1, 2, 3, 4], [4, 2, 0, 1, 3]))
    assert one.step_log_probabilities[0, 0].equal(other.step_log_probabilities[0, 0])
    assert one.loss != other.loss


def test_consgraphs_windows_label_pairs_and_only_its_graphs_mix_sentences():
    model = build_model(preset="consgraph", windows="3,5")
    encoder, vectors = model.paragraph_encoder, encode(model, STORY)
    assert [bool(labels[0, 0, 3]) for labels in encoder.labels(torch.arange(4)[None])] == [False, True]
    adjacency = encoder.adjacency(vectors)
    assert not (adjacency * adjacency.mT).any()
    edited = vectors.adding(sentences=vectors.sentences + (torch.arange(4) == 3)[:, None])
    assert not torch.allclose(encoder(vectors).in_context[:, :3], encoder(edited).in_context[:, :3])
    encoder.adjacency = lambda vectors: torch.zeros_like(adjacency)
    assert_close(encoder(vectors).in_context[:, :3], encoder(edited).in_context[:, :3])


def test_irses_gate_tells_a_links_direction_and_reads_only_linked_sentences():
    gate, states = build_model(preset="irse-graph").paragraph_encoder.network.gate, torch.randn(1, 3, 16)
    links = torch.tensor([[[0.0, 1, 0], [1, 0, 0], [0, 0, 0]]])
    before, unsure, after = (gate(states, links, torch.full_like(links, chance))[0] for chance in (0.9, 0.6, 0.1))
    assert not before[2].any()
    # A link that points the other way is still read.
    assert (after[0] * states[0, 1] > 0).all()
    assert not torch.allclose(before, after)
    assert not torch.allclose(before, unsure)


@pytest.mark.parametrize(
    ("preset", "progress", "learning"),
    [
        ("irse-graph", 0.1, {"initial"}),
        ("irse-graph", 0.3, {"initial", "refining"}),
        ("irse-graph", 0.4, {"initial", "refining", "network", "key", "decoder"}),
        ("consgraph", 0.3, {"classifiers"}),
        ("consgraph", 0.4, {"classifiers", "networks", "output", "decoder"}),
    ],
)
def test_the_classifiers_learn_first(preset, progress, learning, tokenizer):
    model = build_model(preset=preset).train()
    model.paragraph_encoder.pace(progress, {"classifier_share": 0.4})
    model(**DataCollatorForSentenceOrdering(tokenizer, model.config)([ONE_PERSON])).loss.backward()
    layers = dict(model.paragraph_encoder.named_children()) | {"decoder": model.decoder}
    assert {name for name, layer in layers.items() if any(one.grad.any() for one in layer.parameters())} == learning


def test_consgraphs_batch_norm_counts_successors_and_ignores_padding():
    network = build_model(preset="consgraph").paragraph_encoder.networks[0].train()
    # The sentences are alike, so only their numbers of successors can tell them apart.
    nodes, chain = torch.randn(16).expand(1, 4, 16), torch.ones(1, 4, 4).triu(1)
    found = network(nodes, chain, torch.ones(1, 4, dtype=torch.bool))
    assert (found[0, 1:] - found[0, :-1]).norm(dim=-1).min() > 0.01
    padded = torch.cat([nodes, 9 + nodes], dim=1), torch.nn.functional.pad(chain, (0, 4, 0, 4))
    assert_close(network(*padded, torch.arange(8)[None] < 4)[:, :4], found)
    assert network(nodes, chain, torch.arange(4)[None] < 1).isfinite().all()


def test_a_model_of_entities_names_its_missing_input(tokenizer):
    model = build_model(preset="se-graph")
    inputs = DataCollatorForSentenceOrdering(tokenizer, model.config)([STORY])
    del inputs["entities"]
    with pytest.raises(ValueError, match="reads entities"):
        model(**inputs)
