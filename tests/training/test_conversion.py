import pytest
import torch
from tiny import build_model, staged_documents, training_flags

from modeling_berson import BersonForSentenceOrdering
from modeling_berson.parts import pair_mask


@torch.no_grad()
def relation_error(model, source, inputs):
    is_pair = pair_mask(inputs["sentence_ids"] >= 0)
    return (model(**inputs).relations - source(**inputs).relations)[is_pair].square().mean().item()


def test_a_converted_model_keeps_its_weights_and_predicts_what_it_no_longer_reads(train, checkpoint, process, tmp_path):
    train(tmp_path, model=checkpoint, preset="berson-sparse", num_train_epochs=0, calibrate=True)
    model, source = map(BersonForSentenceOrdering.from_pretrained, (tmp_path, checkpoint))
    assert model.config.preset == "berson-sparse"
    assert all(model.state_dict()[name].equal(weight) for name, weight in source.state_dict().items())

    unseen = process(staged_documents(20, seed=5))
    with torch.no_grad():
        encoded = source.encode(**unseen).vectors
        truth = encoded.relations[encoded.pair_mask]
        estimated = model.sparse.estimate(encoded.in_context)[encoded.pair_mask]
    assert (estimated - truth).square().mean() < truth.var(0).mean()

    fitted = relation_error(model, source, unseen)
    for weight in model.sparse.reversal.parameters():
        torch.nn.init.zeros_(weight)
    assert fitted < 0.8 * relation_error(model, source, unseen)


def test_a_reversal_of_low_rank_keeps_most_of_what_the_full_one_predicts(train, checkpoint, process, tmp_path):
    source, unseen, errors = BersonForSentenceOrdering.from_pretrained(checkpoint), process(staged_documents(20, 5)), {}
    for rank in (None, 96, 24, 1):
        settings = {"reversal_rank": rank} if rank else {}
        train(tmp_path / str(rank), model=checkpoint, preset="berson-sparse", num_train_epochs=0, **settings)
        errors[rank] = relation_error(BersonForSentenceOrdering.from_pretrained(tmp_path / str(rank)), source, unseen)
    assert errors[96] == pytest.approx(errors[None], rel=1e-3)
    assert errors[24] - errors[None] < (errors[1] - errors[None]) / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"reversal_rank": 4}, "needs pair_directions"), ({"preset": "berson-sparse", "reversal_rank": 97}, "at most 96")],
)
def test_a_rank_that_cannot_be_had_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        build_model(**settings)


def test_other_presets_are_not_converted_to(berson, checkpoint, corpus, tmp_path):
    flags = training_flags(model=checkpoint, preset="b-tsort", data=corpus, output_dir=tmp_path)
    status, _, err = berson("train", *flags)
    assert status == 2
    assert "only berson converts" in err


def test_a_sparse_teacher_teaches_a_student_that_reads_no_pairs(train, berson, checkpoint, corpus, tmp_path):
    train(tmp_path / "teacher", model=checkpoint, preset="berson-sparse", num_train_epochs=0)
    settings = {"teacher": tmp_path / "teacher", "teacher_cache": tmp_path / "cache", "preset": "berson-joint"}
    status, _, err = berson("train", *training_flags(**settings, data=corpus, max_steps=1, output_dir=tmp_path / "out"))
    assert status == 0, err
    assert BersonForSentenceOrdering.from_pretrained(tmp_path / "out").config.preset == "berson-joint"
