import itertools

import pytest
import torch
from tiny import FAMILIES, PRESETS, STORY, build_model, tokenizer_for
from torch.testing import assert_close
from transcription import Transcription
from transformers import BertConfig

from modeling_berson import BersonConfig, BersonForSentenceOrdering, BersonProcessor, DataCollatorForSentenceOrdering

CLOSE = {"atol": 1e-4, "rtol": 1e-4}
ODD_DOCUMENTS = [[], ["the sun ."], STORY[:2], ["rain .", "sun .", "rain ."], ["a [SEP] b", "", "[CLS]"]]


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: parameter.grad.clone() for name, parameter in model.named_parameters()}


@pytest.mark.parametrize("family", [*FAMILIES, "electra", "roberta-prelayernorm"])
def test_forward_loss_and_gradients_equal_the_equations(family):
    model, tokenizer = build_model(family, max_sentence_length=40, token_budget=150), tokenizer_for(family)
    documents, orders = [STORY, STORY[1:]], [[2, 0, 3, 1], [1, 2, 0]]
    output = model(**BersonProcessor(tokenizer, model.config)(documents), labels=[orders[0], [*orders[1], -100]])

    losses = []
    for row, (document, order) in enumerate(zip(documents, orders, strict=True)):
        expected = Transcription(model, tokenizer, document)
        assert_close(output.sentence_vectors[row, : len(order)], torch.stack(expected.x), **CLOSE)
        for pair, relation in expected.cls.items():
            assert_close(output.relations[row][pair], relation, **CLOSE)
            assert_close(output.pair_logits[row][pair].softmax(0), expected.before_after[pair], **CLOSE)
        for step, choices in enumerate(expected.steps(order)):
            for choice, probability in choices.items():
                assert_close(output.step_log_probabilities[row, step, choice].exp(), probability, **CLOSE)
        assert_close(output.log_probability[row], expected.log_probability(order), **CLOSE)
        losses.append(expected.loss(order))
    assert_close(output.loss, sum(losses) / 2, **CLOSE)
    assert_close(gradients(model, output.loss), gradients(model, sum(losses) / 2), **CLOSE)


def test_bert_base_has_the_papers_129m_parameters():
    with torch.device("meta"):
        model = BersonForSentenceOrdering(BersonConfig(encoder_config=BertConfig()))
    assert round(model.num_parameters() / 1e6) == 129


@pytest.mark.parametrize("preset", PRESETS)
def test_the_probabilities_of_all_orders_sum_to_one(preset, process):
    orders = list(itertools.permutations(range(4)))
    probabilities = build_model(preset=preset)(**process([STORY] * 24), labels=orders).log_probability.exp()
    assert probabilities.sum().item() == pytest.approx(1, abs=1e-5)
    assert probabilities.max() > 2 * probabilities.min()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("bf16", [False, True])
def test_every_shuffle_gives_exactly_the_same_text_and_probability(preset, bf16, process):
    model, results = build_model(preset=preset), set()
    for shuffle in itertools.permutations([*STORY[:3], STORY[0]]):
        with torch.autocast("cpu", enabled=bf16):
            found = model.order(**process([shuffle]))
        results.add((*(shuffle[index] for index in found.orders[0]), found.log_probabilities.item()))
    assert len(results) == 1


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_batch_mates_padding_and_chunks_change_nothing(preset, family):
    model = build_model(family, preset)
    collate = DataCollatorForSentenceOrdering(tokenizer_for(family), model.config)
    documents = [STORY[:3], [*STORY, "the barn " * 20, "home"], *ODD_DOCUMENTS]
    alone = [collate([document]) for document in documents]
    losses = torch.stack([model(**batch).loss for batch in alone])
    found = [model.order(**{name: batch[name] for name in batch if name != "labels"}) for batch in alone]

    model.config.token_budget = 40
    batch = collate(documents)
    assert_close(model(**batch).loss, losses.mean(), **CLOSE)
    del batch["labels"]
    together = model.order(**batch)
    for row, (document, expected) in enumerate(zip(documents, found, strict=True)):
        padding = [-100] * (6 - len(document))
        assert together.orders[row].tolist() == expected.orders[0, : len(document)].tolist() + padding
        assert_close(together.log_probabilities[row], expected.log_probabilities[0], **CLOSE)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("bf16", [False, True])
def test_every_parameter_gets_a_gradient(preset, family, bf16):
    model = build_model(family, preset).train()
    batch = DataCollatorForSentenceOrdering(tokenizer_for(family), model.config)([STORY, *ODD_DOCUMENTS])
    with torch.autocast("cpu", enabled=bf16):
        loss = model(**batch).loss
    for name, gradient in gradients(model, loss).items():
        assert gradient.isfinite().all(), name
        assert gradient.any(), name


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("document", ODD_DOCUMENTS[:2])
def test_a_batch_without_pairs_has_zero_loss_and_still_reaches_every_parameter(preset, document, process):
    model = build_model(preset=preset).train()
    loss = model(**DataCollatorForSentenceOrdering(process)([document])).loss
    assert loss == 0
    assert not any(gradient.any() for gradient in gradients(model, loss).values())


@pytest.mark.parametrize("preset", PRESETS)
def test_two_sentences_alone_reach_every_parameter_as_distributed_training_needs(preset, process):
    model = build_model(preset=preset).train()
    model(**DataCollatorForSentenceOrdering(process)([STORY[:2]])).loss.backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad is None] == []


def test_it_runs_as_a_data_parallel_replica_whose_weights_are_plain_attributes(model, process):
    batch = DataCollatorForSentenceOrdering(process)([STORY])
    expected = model(**batch).loss
    for module in model.modules():
        vars(module).update(module._parameters, _parameters={})
    assert_close(model(**batch).loss, expected)


@pytest.mark.parametrize("labels", [[[0, 0, 1]], [[0, 1]], [[1, 2, 3]], [[0, 1, 2, 3]], [[0, -100, 1, 2]], [0, 1, 2]])
def test_labels_that_are_no_order_are_refused(labels, model, process):
    with pytest.raises(ValueError, match="labels"):
        model(**process([STORY[:3]]), labels=labels)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("preset", PRESETS)
def test_cuda_agrees_with_the_cpu(preset, process):
    model, batch = build_model(preset=preset), DataCollatorForSentenceOrdering(process)([STORY, *ODD_DOCUMENTS])
    expected = gradients(model, model(**batch).loss)
    found = gradients(model.cuda(), model(**batch.to("cuda")).loss)
    assert_close(found, expected, check_device=False, atol=1e-3, rtol=1e-3)
