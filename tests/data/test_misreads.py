"""Files that are easily read wrongly: each gives the right documents, or a message."""

import gzip
import json
import os
import tracemalloc

import pytest
from tiny import as_csv

from modeling_berson import load_documents

TEXT = ["The bell rang.", "Pupils filed out.", "The yard filled."]


def long_table(positions, order=(2, 0, 1), owners="aaa"):
    rows = ([owner, position, TEXT[index]] for owner, position, index in zip(owners, positions, order, strict=True))
    return as_csv([["doc_id", "position", "sentence"], *rows])


@pytest.mark.filterwarnings("error", "ignore:.*the paper")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", long_table(["S10", "S1", "S2"])),
        ("a.csv", long_table("cab")),
        ("a.csv", long_table(["2,5", "0,5", "1"])),
        ("a.csv", long_table(["2.9", "2.10", "2.11"], order=range(3))),
        ("a.csv", long_table([3, 1, 2], owners=["é", "e\u0301", "é "])),
        (
            "a.csv",
            as_csv(
                [
                    ["index", "doc_id", "position", "sentence"],
                    *([k, 1, (k + 2) % 3, TEXT[(k + 2) % 3]] for k in range(3)),
                ]
            ),
        ),
        ("a.csv", as_csv([["Step 1", "Step 2", "Step 3", "Was it checked?"], [*TEXT, "no"]])),
        ("arxiv/train.txt", "\n".join(TEXT)),
        ("papers.txt", "\n".join(["0704.0001", "cs.CL math", *TEXT])),
    ],
)
def test_it_is_read_rightly(name, content, load):
    assert list(load(name, content)["sentences"]) == [TEXT]


def test_a_table_sorted_by_position_keeps_its_documents_apart(load):
    rows = [[owner, place, text] for place, text in enumerate(TEXT) for owner in range(230)]
    assert list(load("a.csv", as_csv([["id", "position", "sentence"], *rows]))["sentences"]) == [TEXT] * 230


@pytest.mark.parametrize("odd", [0, 1])
def test_one_row_without_stops_does_not_change_the_form(odd, load):
    rows = [[one.rstrip(".") for one in TEXT] if number == odd else TEXT for number in range(3)]
    assert list(load("a.txt", "\n".join(map("\t".join, rows)))["sentences"]) == rows


def test_ids_of_mixed_types_stay_as_they_are(load):
    ids = [1, "2", "007"]
    assert list(load("a.jsonl", "\n".join(json.dumps({"id": one, "sentences": TEXT}) for one in ids))["id"]) == ids


def test_entity_graphs_beside_the_splits_are_passed_over(tmp_path):
    (tmp_path / "val.lower").write_text(" <eos> ".join(TEXT))
    (tmp_path / "val.eg").write_text("bell:0-1")
    assert list(load_documents(tmp_path, split="validation")["sentences"]) == [TEXT]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", long_table([2, "", 1]), "line 3 has no position"),
        ("a.csv", long_table([1, 2, 1]), "position repeats.*its own doc_id"),
        ("a.csv", long_table(["2.11", "2.9", "2.10"]), "decimals or sections"),
        ("a.csv", as_csv([["sentences"], [repr(TEXT)], [repr(TEXT)[:-1]]]), "line 3: the list.*cut off"),
        ("a.csv", "Part No,Bin Row\nK 12,Row 4\nK 19,Row 7", "--column"),
        ("a.csv", "ref\nA-17\nA-18", "no sentences"),
        ("a.txt", "It emits <eos> when done.\nThen it stops.", "--format eos.*--format lines"),
    ],
)
def test_it_is_refused(name, content, message, load):
    with pytest.raises(ValueError, match=message):
        load(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", long_table([3, "nan", 1]), "file's order"),
        ("a.csv", long_table([1, 2, 3], owners=["K4", "K4", "k4"]), "'K4' and 'k4'"),
        ("a.jsonl", "\n".join(json.dumps({"doc_id": one, "sentence": "Go."}) for one in (5, 5, "5")), "'5' and 5"),
        ("a.csv", "client,line1,line2\nAna,4 Mill Lane,York", "seem to hold no sentences"),
    ],
)
def test_it_is_warned_of(name, content, message, load):
    with pytest.warns(UserWarning, match=message):
        load(name, content)


@pytest.mark.parametrize(
    "line", ["[" * 100_000, "[" * 300 + "]" * 300, f'{{"text": "A.", "n": {"9" * 5000}}}'], ids=len
)
@pytest.mark.parametrize("is_first", [True, False])
def test_an_outlandish_record_can_be_skipped(line, is_first, load):
    lines = [line, json.dumps(TEXT)][:: 1 if is_first else -1]
    assert list(load("a.jsonl", "\n".join(lines), on_error="skip")["sentences"]) == [TEXT]


def test_a_huge_line_is_refused_in_bounded_memory(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a" * 10**6) * 200)
    tracemalloc.start()
    with pytest.raises(ValueError, match="line 1 runs over the limit"):
        load_documents(path)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < 100e6


def test_a_folders_dead_links_loops_and_pipes_are_passed_over(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXT))
    (tmp_path / "dead").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    with pytest.warns(UserWarning, match="passed over") as caught:
        assert list(load_documents(tmp_path)["sentences"]) == [TEXT]
    assert len(caught) == 3
