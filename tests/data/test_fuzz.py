"""Whatever a file holds, a parser gives text or one of our errors. FUZZ_EXAMPLES=50000 searches afresh, and longer."""

import contextlib
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tiny import as_csv

from modeling_berson.checks import UsageError, UsageTypeError
from modeling_berson.data.records import ReadOptions
from modeling_berson.data.sources import Source
from modeling_berson.inputs.keys import read_key
from modeling_berson.inputs.list_labels import label_names, without_labels
from modeling_berson.inputs.splitting import split_text

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzzed = settings(
    max_examples=EXAMPLES or 100,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = st.sampled_from(
    "sentences sentence text s1 s2 id doc_id position index order answer answer_0 answer_1 score log_probability fixed "  # noqa: SIM905
    "shuf_sents orig_sents annotations story_id original_text worker_arranged_photo_order".split()
)
PIECES = [
    *",;\t|\"'[]().-\\\n 012ABab²❶",
    "It rang.",
    "Go on. ",
    "<eos>",
    "['",
    "']",
    "1.10",
    "nan",
    "sep=",
    "```",
    "Step 1",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"]), max_size=7).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=12,
)
OPTIONS = st.sampled_from([{}, {}, {"order_column": "answer"}, {"position_column": "index"}, {"id_column": "id"}])


def check_reading(path, content, options):
    path.write_text(content, encoding="utf-8")
    with contextlib.suppress(UsageError, UsageTypeError):
        for _, document in Source(path, ReadOptions(on_error="skip", **options)).prepared(None):
            assert all(isinstance(sentence, str) for sentence in document.sentences)


@fuzzed
@given(
    st.lists(NAMES, max_size=4, unique=True),
    st.lists(st.lists(TEXTS, max_size=4), max_size=5),
    st.booleans(),
    st.sampled_from(",;\t"),
    st.sampled_from(["csv", "tsv", "txt"]),
    OPTIONS,
)
def test_tables_and_text(tmp_path, header, rows, is_quoted, delimiter, suffix, options):
    rows = [header, *rows]
    content = as_csv(rows, delimiter=delimiter) if is_quoted else "\n".join(map(delimiter.join, rows))
    check_reading(tmp_path / f"a.{suffix}", content.replace("\0", ""), options)


@fuzzed
@given(
    st.lists(VALUES | st.dictionaries(NAMES, VALUES | st.lists(TEXTS, max_size=3), max_size=5), max_size=4),
    st.booleans(),
    OPTIONS,
)
def test_json(tmp_path, values, by_line, options):
    check_reading(tmp_path / "a.json", "\n".join(map(json.dumps, values)) if by_line else json.dumps(values), options)


@fuzzed
@given(st.lists(TEXTS, max_size=5))
def test_hiding_labels_and_splitting_lose_nothing_else(sentences):
    assert all(map(str.endswith, sentences, without_labels(sentences)))
    assert len(label_names(sentences)) == len(sentences)
    assert "".join("".join(split_text(text := " ".join(sentences))).split()) == "".join(text.split())


@fuzzed
@given(VALUES, st.lists(TEXTS, max_size=4))
def test_a_key_is_a_permutation_or_nothing(value, sentences):
    assert (key := read_key(value, sentences)) is None or sorted(key.indices) == list(range(len(sentences)))


@fuzzed
@given(
    st.integers(2, 12).flatmap(lambda count: st.permutations(range(count))),
    st.sampled_from([", ", "-", " ", " > ", ";"]),
    st.sampled_from([0, 1, "A"]),
)
def test_a_written_key_is_read_back(order, separator, first):
    names = [chr(ord(first) + index) if first == "A" else str(first + index) for index in order]
    assert read_key(separator.join(names), [f"word{'s' * index}" for index in range(len(order))]).indices == order
