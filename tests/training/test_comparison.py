import contextlib
import dataclasses
import io
import json
import subprocess
from pathlib import Path

import pytest
from tiny import HEAD, staged_documents, training_flags, write_documents

from modeling_berson.cli import main
from modeling_berson.presets import PRESETS
from modeling_berson.training import comparison


@pytest.fixture
def compare(berson, backbone, corpus, tmp_path, monkeypatch):
    """Compares tiny presets, whose runs take place in this process."""

    def call(command, **_):
        with contextlib.redirect_stdout(io.StringIO()):
            return main(command[3:])

    monkeypatch.setattr(subprocess, "call", call)
    recipe = {"encoder": backbone, "eval_strategy": "no", "save_strategy": "no", "max_report_samples": 2, **HEAD}

    def run(*flags, **settings):
        fixed = {"use_cpu": True, "bf16": False, "num_beams": 2, "per_device_train_batch_size": 4}
        (path := tmp_path / "recipe.yaml").write_text(json.dumps(recipe | fixed | settings))
        return berson("compare", path, "--data", corpus, "--output-dir", tmp_path / "out", *flags)

    return run


def seen(out):
    return {name: figures["documents_seen"] for name, figures in json.loads(out)["systems"].items()}


def test_a_comparison_resumes_and_refuses_other_settings(berson, backbone, corpus, tmp_path, monkeypatch):
    flags = training_flags(encoder=backbone, data=corpus, output_dir=tmp_path, max_steps=2, eval_strategy="no", **HEAD)
    assert berson("compare", *flags, "--presets", "berson")[0] == 0

    trained = []
    # The first run was a real process. These are run in this one, to be counted.
    monkeypatch.setattr(subprocess, "call", lambda command, **_: trained.append(command) or main(command[3:]))
    command = ["compare", *flags, "--presets", "berson", "no-ordered-module", "ranktxnet-listnet", "--seeds", 42, 1]
    status, out, _ = berson(*command)
    assert (status, len(trained)) == (0, 5)
    assert '"use_ordered_module": false' in (tmp_path / "no-ordered-module/seed-1/config.json").read_text()
    assert all(part in out for part in ("11 validation documents", "Table 4", "Table 5", "`ranktxnet-listnet`"))
    for file in (tmp_path / "berson/seed-1").iterdir():
        if file.is_file() and file.name != "result.json":
            file.unlink()
    assert berson(*command)[1] == out[out.index("On the 11") :] == (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert len(trained) == 5
    assert "other settings (learning_rate)" in berson(*command, "--learning-rate", "1e-3")[2]
    assert "Did you mean 'b-tsort'" in berson("compare", *flags, "--presets", "btsort")[2]


@pytest.fixture
def larger_batches(own_registry):
    """A preset that brings its own size of batches, as `rewriter` does."""
    PRESETS["wide"] = dataclasses.replace(PRESETS["ranktxnet"], training={"tokens_per_batch": 90})


def test_every_system_sees_the_same_documents_whatever_its_batches(compare, larger_batches, tmp_path):
    flags = ["--presets", "listnet", "wide", "prank", "scm", "--documents", 22]
    status, out, err = compare(*flags, "--json", "--latex", tmp_path / "out/tables.tex", max_steps=1)
    assert status == 0, err
    assert seen(out) == {"listnet": 22, "wide": 22, "prank": 22, "scm": 0}
    assert all("training_seconds" in figures for figures in json.loads(out)["systems"].values())
    text = (tmp_path / "out/tables.md").read_text(encoding="utf-8")
    assert "| documents seen | minutes of training | documents/s |" in text
    assert "may come from that" not in text
    assert compare(*flags, "--latex", max_steps=1)[1] == (tmp_path / "out/tables.tex").read_text(encoding="utf-8")
    assert "other settings (--documents," in compare(*flags, "--documents", 23, max_steps=1)[2]


def test_more_documents_than_the_data_has_are_further_epochs_and_replace_a_recipes_minutes(compare):
    # There are 48, which a learner without steps reads once.
    out = compare("--presets", "feature-ranker", "prank", "--documents", 72, "--json", minutes=60)[1]
    assert seen(out) == {"feature-ranker": 72, "prank": 48}


def test_the_tables_warn_where_equal_steps_were_unequal_documents(compare, larger_batches):
    out = compare("--presets", "ranktxnet", "wide", "--max-steps", 2)[1]
    assert "The systems saw from 8 to " in out


def test_a_size_of_batches_on_the_command_line_replaces_a_presets_own(compare, larger_batches):
    out = compare("--presets", "wide", "--max-steps", 2, "--per-device-train-batch-size", 3, "--json")[1]
    assert seen(out) == {"wide": 6}


def test_the_tables_name_the_backbone_that_each_system_had(compare, backbone, bart, own_registry):
    PRESETS["writer"] = dataclasses.replace(PRESETS["re-bart"], training={"encoder": bart})
    usual, own = f"`{Path(backbone).name}`", f"`{Path(bart).name}` for `writer`"
    for presets, named in [(["listnet"], usual), (["writer"], own), (["writer", "listnet"], f"{usual}, or {own}")]:
        status, out, err = compare("--presets", *presets, "--max-steps", 1)
        assert status == 0, err
        assert f"where a system has one, is {named}. " in out


@pytest.mark.parametrize(("flags", "expected"), [([], 20), (["--num-train-epochs", 1], 48), (["--max-steps", 3], 12)])
def test_all_presets_get_equal_documents_unless_a_length_is_given(flags, expected, compare, monkeypatch):
    monkeypatch.setattr(comparison, "PRESETS", {"feature-ranker": PRESETS["feature-ranker"]})
    monkeypatch.setattr(comparison, "_DOCUMENTS", 20)
    assert seen(compare("--presets", "all", "--json", *flags)[1]) == {"feature-ranker": expected}


def test_a_preset_is_measured_whatever_language_its_card_names(compare, tmp_path):
    write_documents(tmp_path / "train.jsonl", staged_documents(4))
    write_documents(
        tmp_path / "val.jsonl", [["Am Nachmittag begann es zu regnen.", "Also rannten sie in die Scheune."]]
    )
    status, _, err = compare("--presets", "listnet", "--max-steps", 1, "--data", tmp_path, card={"language": "en"})
    assert status == 0, err


def test_a_result_of_an_earlier_release_has_no_count_of_documents(compare, tmp_path):
    flags = ["--presets", "feature-ranker", "--max-steps", 1]
    assert "documents seen" in compare(*flags)[1]
    result = json.loads((path := tmp_path / "out/feature-ranker/seed-42/result.json").read_text())
    path.write_text(json.dumps({key: result[key] for key in ("seconds", "device", "training_seconds", "ranks")}))
    status, out, _ = compare(*flags)
    assert (status, "documents seen" in out, "minutes of training" in out) == (0, False, True)


@pytest.mark.parametrize("rival", ["--minutes=1", "--max_steps=1", "--num-train-epochs=1"])
def test_a_run_has_one_length(rival, compare):
    status, _, err = compare("--presets", "berson", "--documents", 8, rival)
    assert (status, "--documents stands in place of" in err) == (2, True)
