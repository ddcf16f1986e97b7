import io
import json
import sys

import pytest
from tiny import STORY, staged_documents, write_documents

from modeling_berson import ordering_metrics, pipeline
from modeling_berson.evaluation.outcomes import Case, Outcome, calibration_error


@pytest.fixture(scope="module")
def orderer(checkpoint):
    return pipeline("sentence-ordering", model=checkpoint, dtype="float32")


@pytest.fixture
def flags(checkpoint):
    return ["--model", checkpoint, "--dtype", "float32"]


@pytest.fixture
def story(tmp_path):
    (tmp_path / "story.txt").write_text("\n".join(STORY))
    return tmp_path / "story.txt"


def test_order_prints_a_sentence_a_line_and_a_blank_line_between_documents(berson, flags, orderer, monkeypatch):
    documents = [STORY, ["le café", "雨"]]
    text = "\n\n".join(map("\n".join, documents))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    expected = "\n\n".join("\n".join(result["sentences"]) for result in orderer(documents))
    assert berson("order", "-", *flags) == (0, expected + "\n", "")


def test_order_gives_the_pipelines_results_as_json(berson, flags, orderer, story, tmp_path):
    assert json.loads(berson("order", story, *flags, "--json")[1]) == orderer(STORY)
    assert berson("order", story, *flags, "--json", "--top-k", 3, "--output", tmp_path / "out") == (0, "", "")
    assert json.loads((tmp_path / "out").read_text()) == orderer(STORY, top_k=3)


def test_top_k_as_text_heads_each_order_with_its_score(berson, flags, orderer, story):
    second = orderer(STORY, top_k=2)[1]
    lines = berson("order", story, *flags, "--top-k", 2)[1].splitlines()
    assert lines[5:] == [f"# 2: score {second['score']:.3g}", *second["sentences"]]


def test_output_destroys_neither_the_input_nor_an_earlier_result_for_nothing(berson, flags, story, tmp_path):
    (tmp_path / "link").symlink_to(story)
    assert berson("order", story, *flags, "--output", tmp_path / "link")[0] == 2
    assert berson("order", tmp_path / "absent", *flags, "--output", story)[0] == 2
    assert story.read_text() == "\n".join(STORY)


def test_results_before_a_bad_record_are_kept(berson, flags, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"sentences": ["rain"]}\n{"sentences": 3}\n')
    status, out, err = berson("order", tmp_path / "a.jsonl", *flags)
    assert (status, out) == (2, "rain\n")
    assert "a.jsonl, line 2" in err


def test_evaluate_measures_the_pipeline_whatever_the_shuffle(berson, flags, orderer, tmp_path):
    documents = [*staged_documents(9), ["rain"], ["rain", "sun", "rain"]]
    data = write_documents(tmp_path / "data.jsonl", documents)
    results, references = orderer(documents), [list(range(len(document))) for document in documents]
    expected = ordering_metrics([result["order"] for result in results], references, documents, extended=True)
    expected["calibration_error"] = calibration_error(
        [
            Outcome(Case("", document, reference), result["order"], result["score"])
            for document, reference, result in zip(documents, references, results, strict=True)
        ]
    )
    expected |= {"documents": 11, "one_sentence_documents": 1, "empty_documents": 0}
    for seed in (1, 2):
        found = json.loads(berson("evaluate", data, *flags, "--json", "--seed", seed)[1])
        assert all(low <= found[name] <= high for name, (low, high) in found.pop("intervals").items())
        assert sum(part["documents"] for part in found.pop("by_length").values()) == 11
        assert found == pytest.approx(expected)
    assert f"{expected['kendall_tau']:.4f}" in berson("evaluate", data, *flags)[1]


def test_evaluate_takes_the_validation_split_unless_told(berson, flags, corpus):
    for more, count in (([], 11), (["--split", "train"], 48), (["--max-samples", 5], 5)):
        assert json.loads(berson("evaluate", corpus, *flags, "--json", *more)[1])["documents"] == count


def test_two_processes_order_every_document_once_and_in_input_order(launch, flags, orderer, tmp_path):
    # One whole window, and then a last one that leaves a process with nothing to do.
    documents = staged_documents(65)
    data = write_documents(tmp_path / "data.jsonl", documents)
    lines = launch("-m", "modeling_berson", "order", data, *flags, "--json").splitlines()
    assert [json.loads(line)["sentences"] for line in lines] == [result["sentences"] for result in orderer(documents)]


def test_two_processes_evaluate_as_one_does(launch, berson, flags, corpus):
    command = ["evaluate", corpus, *flags, "--json"]
    assert json.loads(launch("-m", "modeling_berson", *command)) == json.loads(berson(*command)[1])


def test_two_processes_close_their_group_before_python_shuts_down(launch, flags, story, tmp_path):
    # Left open, it aborts a process only now and then, so the exit status would not show it.
    (tmp_path / "watched.py").write_text(
        "import atexit, torch, modeling_berson.cli\n"
        "atexit.register(lambda: print(f'open: {torch.distributed.is_initialized()}'))\n"
        "raise SystemExit(modeling_berson.cli.main())\n"
    )
    assert launch(tmp_path / "watched.py", "order", story, *flags).count("open: False") == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("order absent.txt --model {checkpoint}", "absent.txt does not exist"),
        ("order {story} --model {backbone}", "from_encoder_pretrained"),
        ("order {story} --model runs/absent/model", "runs/absent/model"),
        ("order {story} --model {corpus}", "config.json"),
        ("order {story} --model {checkpoint} --top-k 0", "--top-k"),
        ("order {story} --model {checkpoint} --device gpu", "no device 'gpu'"),
        ("evaluate {corpus} --model {checkpoint} --split test", "among: train, validation"),
        ("train --encoder {backbone} --data absent.jsonl --output-dir {story}.d", "absent.jsonl does not exist"),
        ("train --model {checkpoint} --data {corpus} --hidden-size 8 --output-dir {story}.d", "hidden_size=16"),
        ("train absent.yaml", "absent.yaml"),
    ],
)
def test_a_mistake_is_one_line_with_status_2(command, message, berson, story, checkpoint, backbone, corpus):
    paths = {"story": story, "checkpoint": checkpoint, "backbone": backbone, "corpus": corpus}
    status, out, err = berson(*(word.format(**paths) for word in command.split()))
    *progress, last = err.splitlines()
    assert (status, out) == (2, "")
    assert message in last
    assert all(line.startswith("Training on") for line in progress)


@pytest.mark.parametrize("command", [[], ["order"], ["score"], ["insert"], ["evaluate"], ["train"], ["compare"]])
def test_help(command, berson, capfd):
    with pytest.raises(SystemExit, match="0"):
        berson(*command, "--help")
    assert capfd.readouterr().out.startswith(" ".join(["usage: berson", *command]))


def test_a_bug_is_not_passed_off_as_a_mistake(berson, monkeypatch):
    monkeypatch.setattr("modeling_berson.cli.score.run", lambda argv: int("bug"))
    with pytest.raises(ValueError, match="invalid literal"):
        berson("score", "-")
