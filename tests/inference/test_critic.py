import itertools
import json
import pickle

import pytest
import torch
from tiny import STORY, byte_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from modeling_berson import SentenceOrderingPipeline
from modeling_berson.inference.critic import Critic


@pytest.fixture(scope="module", params=["llama", "gpt2"])
def language_model(request, tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("critic"), byte_tokenizer()
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
    special = {"bos_token_id": 0, "eos_token_id": 2}
    config = AutoConfig.for_model(request.param, vocab_size=len(tokenizer), initializer_range=0.5, **sizes, **special)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def plain(model, tokenizer):
    return SentenceOrderingPipeline(model, tokenizer, device="cpu", dtype="float32")


@pytest.fixture
def orderer(model, tokenizer, language_model):
    return SentenceOrderingPipeline(model, tokenizer, device="cpu", dtype="float32", critic=language_model)


def test_shared_prefixes_are_read_once_and_give_each_texts_own_probability(language_model):
    critic = Critic(language_model, torch.device("cpu"), torch.float32)
    texts = [[7, 8, 9, 10], [7, 8, 10, 9], [8, 7, 9, 10]]
    with torch.no_grad():
        alone = [-4 * critic.model(ids := torch.tensor([[0, *text]]), labels=ids).loss.item() for text in texts]
    read = []
    critic.model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: read.append(inputs[0].numel()))
    assert critic.log_probabilities(texts).tolist() == pytest.approx(alone, abs=1e-3)
    assert read == [1 + 4 + 2 + 4]


def test_the_best_six_share_what_they_had_and_the_others_keep_their_scores(orderer, plain):
    before, after = ({tuple(one["order"]): one["score"] for one in run(STORY, top_k=24)} for run in (plain, orderer))
    assert {order for order in before if abs(after[order] / before[order] - 1) > 1e-6} == set(list(before)[:6])
    assert sum(after.values()) == pytest.approx(1, abs=1e-5)
    assert list(after.values()) == sorted(after.values(), reverse=True)
    for count in (1, 6):
        assert [tuple(one["order"]) for one in orderer(STORY, top_k=count, num_beams=24)] == list(after)[:count]


def test_it_is_blind_to_the_shuffle_and_to_list_labels(orderer):
    results = [orderer(shuffle) for shuffle in itertools.permutations(STORY)]
    assert len({(*result["sentences"], result["score"]) for result in results}) == 1
    labelled = [f"{number}. {sentence}" for number, sentence in enumerate(STORY, 1)]
    assert orderer(labelled)["score"] == pytest.approx(results[0]["score"])


def test_constraints_still_hold(orderer):
    assert {result["order"][0] for result in orderer(STORY, fixed={3: 0}, top_k=6)} == {3}


def test_it_is_not_asked_where_it_could_not_help(orderer, plain):
    orderer._critic.model = None
    sure = [{"sentences": STORY, "score": 0.95}, {"sentences": STORY[::-1], "score": 0.01}]
    assert orderer._critic.rerank(sure) == sure
    for document in ([], ["rain"], [f"{sentence} {'x' * 200}" for sentence in STORY]):
        assert orderer(document) == plain(document)
    assert orderer.score(STORY) == plain.score(STORY)


def test_the_command_and_a_pickled_pipeline_have_it_too(orderer, berson, checkpoint, language_model, tmp_path):
    (file := tmp_path / "story.txt").write_text("\n".join(STORY))
    flags = ["--model", checkpoint, "--critic", language_model, "--dtype", "float32", "--json"]
    assert json.loads(berson("order", file, *flags)[1])["score"] == pytest.approx(orderer(STORY)["score"])
    assert pickle.loads(pickle.dumps(orderer))(STORY) == orderer(STORY)


@pytest.mark.parametrize("other", ["backbone", "checkpoint"])
def test_another_kind_of_model_is_refused(other, model, tokenizer, request):
    with pytest.raises(ValueError, match="must be a causal language model"):
        SentenceOrderingPipeline(model, tokenizer, critic=request.getfixturevalue(other))
