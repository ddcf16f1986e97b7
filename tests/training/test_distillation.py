import json
from pathlib import Path

import pytest
import torch
from tiny import HEAD, STORY, build_model, save_backbone, staged_documents, training_flags
from transformers import AutoTokenizer

from modeling_berson import BersonForSentenceOrdering, DataCollatorForSentenceOrdering
from modeling_berson.training import distillation
from modeling_berson.training.arguments import RunArguments


@pytest.fixture
def teach(berson, checkpoint, corpus, tmp_path):
    def run(name, **settings):
        settings = {"teacher": checkpoint, "teacher_cache": tmp_path / "cache", "eval_strategy": "no"} | settings
        status, out, err = berson("train", *training_flags(data=corpus, output_dir=tmp_path / name, **settings))
        assert status == 0, err
        return json.loads(out)["output_dir"]

    return run


def pair_opinions(folder):
    model = BersonForSentenceOrdering.from_pretrained(folder)
    collate = DataCollatorForSentenceOrdering(AutoTokenizer.from_pretrained(folder), model.config)
    documents = [document for document in staged_documents(48) if len(document) == 4]
    return model(**collate(documents)).pair_logits.softmax(-1)[:, ~torch.eye(4, dtype=torch.bool), 0]


@pytest.mark.parametrize("student", ["berson-shared", "berson-joint", "another backbone"])
def test_a_student_follows_its_teacher_rather_than_the_truth(student, teach, checkpoint, tmp_path):
    settings = {"preset": student}
    if student == "another backbone":
        settings = {"preset": "berson-joint", "encoder": save_backbone(tmp_path / "other", "roberta"), **HEAD}
    settings |= {"max_steps": 50, "learning_rate": 3e-3, "pair_loss_weight": 1, "save_strategy": "no"}
    taught = teach("taught", teacher_weight=1, **settings)
    untaught = teach("untaught", teacher_weight=0, teacher_feature_weight=0, **settings)
    gaps = [(pair_opinions(folder) - pair_opinions(checkpoint)).abs().mean() for folder in (taught, untaught)]
    assert gaps[0] < gaps[1] / 2


def test_a_teacher_of_another_system_teaches_its_next_sentences(teach, checkpoint, tokenizer, tmp_path):
    build_model(preset="rewriter").save_pretrained(teacher := tmp_path / "teacher")
    tokenizer.save_pretrained(teacher)
    documents = [document for document in staged_documents(48) if len(document) == 4]

    def first_choices(folder):
        model = BersonForSentenceOrdering.from_pretrained(folder)
        batch = DataCollatorForSentenceOrdering(tokenizer, model.config)(documents)
        return model(**batch).step_log_probabilities[:, 0].exp()

    settings = {"teacher": teacher, "model": checkpoint, "max_steps": 50, "learning_rate": 3e-3, "save_strategy": "no"}
    taught, untaught = (teach(f"weight-{weight}", teacher_weight=weight, **settings) for weight in (1, 0))
    gaps = [(first_choices(folder) - first_choices(teacher)).abs().mean() for folder in (taught, untaught)]
    assert gaps[0] < gaps[1] / 2


def test_the_teacher_reads_each_document_once_across_epochs_and_runs(teach, tokenizer, tmp_path, monkeypatch):
    read, real_save = [], distillation.TeacherCache._save

    def save(self, documents, outputs):
        read.extend(map(tuple, documents))
        real_save(self, documents, outputs)

    monkeypatch.setattr(distillation.TeacherCache, "_save", save)
    documents = set(map(tuple, staged_documents(48)))
    teach("short", preset="berson-shared", max_steps=1, max_taught_sentences=3)
    assert sorted(read) == sorted(document for document in documents if len(document) <= 3)
    teach("all", preset="berson-joint", num_train_epochs=2, save_strategy="no")
    assert sorted(read) == sorted(documents)

    other = build_model()
    other.decoder.query.bias.data += 1
    other.save_pretrained(tmp_path / "other")
    tokenizer.save_pretrained(tmp_path / "other")
    teach("new", teacher=tmp_path / "other", max_steps=1)
    assert len(read) == 2 * len(documents)


def test_a_teacher_of_english_teaches_no_german(tokenizer, tmp_path):
    teacher = build_model()
    teacher.config.languages = ["en"]
    teacher.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    run = RunArguments(data="d", teacher=str(tmp_path), teacher_cache=str(tmp_path / "lessons"))
    german = ["Es begann zu regnen.", "Also rannten sie ins Haus."]
    lessons = distillation.TeacherCache(run, [STORY, german], torch.device("cpu"))
    batch = distillation.DistillationCollator(tokenizer, teacher.config, lessons)([STORY, german])
    assert [bool(lesson) for lesson in batch["lessons"]] == [True, False]
    with pytest.raises(ValueError, match="has learnt only en"):
        distillation.TeacherCache(run, [german], torch.device("cpu"))


def test_a_student_that_equals_its_teacher_has_nothing_to_learn_from_it(model, tokenizer, checkpoint, tmp_path):
    documents = [STORY, STORY[:2], ["rain"]]
    run = RunArguments(data="d", teacher=checkpoint, teacher_cache=str(tmp_path), teacher_weight=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("modeling_berson.inference.runtime.fastest_dtype", lambda device: torch.float32)
        lessons = distillation.TeacherCache(run, documents, torch.device("cpu"))
    assert len(list(Path(tmp_path).rglob("*.safetensors"))) == 2
    batch = distillation.DistillationCollator(tokenizer, model.config, lessons)(documents)
    taught = batch.pop("lessons")

    def slope(teach):
        output = model(**batch)
        loss = output.loss + teach * distillation.distillation_loss(output, batch["labels"], taught, run, model.config)
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, model.parameters())]).norm()

    assert slope(teach=1) < slope(teach=0) / 100


@pytest.mark.parametrize("system", [{"preset": "b-tsort"}, {"pair_loss_weight": 0}, {"preset": "hrse-pd"}])
def test_a_teacher_that_is_copied_needs_a_trained_pair_head_and_pointer(system, berson, tokenizer, corpus, tmp_path):
    build_model(**system).save_pretrained(tmp_path / "teacher")
    tokenizer.save_pretrained(tmp_path / "teacher")
    status, _, err = berson(
        "train", *training_flags(teacher=tmp_path / "teacher", data=corpus, output_dir=tmp_path / "out")
    )
    assert (status, "for a student to copy" in err) == (2, True)
