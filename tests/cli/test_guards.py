import json
import sys

import pytest
from tiny import STORY, training_flags, write_documents

from modeling_berson.persistence.progress import locked


@pytest.fixture
def source(tmp_path):
    return write_documents(tmp_path / "in.jsonl", [STORY])


def test_a_second_run_is_kept_from_an_output_and_from_a_training_folder(berson, checkpoint, source, tmp_path):
    (output := tmp_path / "out.txt").write_text("The first run's.")
    (folder := tmp_path / "run").mkdir()
    commands = [
        ["order", source, "--model", checkpoint, "--output", output],
        ["train", *training_flags(model=checkpoint, data=source, max_steps=1, output_dir=folder)],
    ]
    with locked(output), locked(folder):
        assert all("Another run is writing" in berson(*command)[2] for command in commands)
    assert output.read_text() == "The first run's."
    assert [berson(*command)[0] for command in commands] == [0, 0]
    assert not list(tmp_path.rglob("*.lock"))


@pytest.mark.parametrize("command", [["order"], ["score"], ["order", "--json"]])
def test_a_terminal_gets_no_control_characters(command, berson, checkpoint, tmp_path, monkeypatch):
    source = write_documents(tmp_path / "a.jsonl", [["\x1b[31mrain \x9b0m", "sun"]])
    assert "\x9b" in berson(*command, source, "--model", checkpoint)[1]
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True, raising=False)
    out = berson(*command, source, "--model", checkpoint)[1]
    assert "\\u001b[31mrain \\u009b" in out
    assert "\x1b" not in berson(*command, tmp_path / "\x1b[2J.txt")[2]


def test_an_outputs_suffix_decides_its_form(berson, checkpoint, source, tmp_path):
    assert berson("order", source, "--model", checkpoint, "--output", tmp_path / "a.jsonl")[0] == 0
    assert sorted(json.loads((tmp_path / "a.jsonl").read_text())["order"]) == [0, 1, 2, 3]
    for name in ("a.json", "a.jsonl.gz", "a.parquet", "a.xlsx"):
        assert berson("order", source, "--model", checkpoint, "--output", tmp_path / name)[0] == 2
        assert not (tmp_path / name).exists()


def test_an_output_may_not_spoil_the_model(berson, copied, source):
    assert (
        "file of the model"
        in berson("order", source, "--model", copied, "--json", "--output", copied / "config.json")[2]
    )


def test_the_alternatives_of_score_obey_a_records_constraints(berson, checkpoint, tmp_path):
    (source := tmp_path / "a.jsonl").write_text(json.dumps({"sentences": STORY, "fixed": {"1": 0}}))
    result = json.loads(berson("score", source, "--model", checkpoint, "--top-k", 9, "--json")[1])
    assert [one["order"][0] for one in result["alternatives"]] == [1] * 6
