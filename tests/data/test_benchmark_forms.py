import json

import pytest

from modeling_berson import load_documents

TEXT = ["A kite went up.", "The string broke."]
LINES = "\n".join(TEXT) + "\n"
PHOTOS = [[{"story_id": "7", "worker_arranged_photo_order": place, "original_text": TEXT[place]}] for place in (1, 0)]
FORMS = {
    "nips": {"test.lower": " <eos> ".join(TEXT)},
    "NIPS": {"split/2015_papers": "12\n", "txt_tokenized/a12.txt": LINES},
    "aan": {"split/test": "P01.txt\n", "txt_tokenized/P01.txt": LINES},
    "nsf": {"split/test": "a90\n", "txt_tokenized/a90": LINES},
    "arxiv": {"test.txt": f"1234.5678\nmath\n{LINES}\n"},
    "sind": {"test.story-in-sequence.json": json.dumps({"images": [{}], "annotations": PHOTOS})},
    "roc": {"test.csv": f"storyid,storytitle,sentence1,sentence2\nx,Kite,{','.join(TEXT)}\n"},
    "rocstories": {"test.tsv": "\t".join(TEXT)},
    "accidents": {"test/one.perm-1": "".join(f"ntsb1txt-1-5-5-0-{9 - k} {one} \n" for k, one in enumerate(TEXT))},
    "earthquakes": {"test/one.perm-1-p": "".join(f"apwsE1-2-2-1 {one} \n" for one in TEXT)},
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


@pytest.mark.parametrize("name", FORMS)
def test_a_published_form_is_read_and_a_wrong_size_is_told(name, tmp_path):
    with pytest.warns(UserWarning, match=r"test split .* has 1 documents, and the paper's \w+ has \d\d+"):
        assert list(load_documents(write(tmp_path / name, FORMS[name]))["test"]["sentences"]) == [TEXT]


def test_the_format_names_the_benchmark_in_any_folder(tmp_path):
    with pytest.warns(UserWarning, match="arxiv has 110615"):
        assert load_documents(write(tmp_path, FORMS["arxiv"]) / "test.txt", format="arxiv")[0]["sentences"] == TEXT


@pytest.mark.filterwarnings("error")
def test_the_right_size_gets_no_warning(tmp_path):
    assert len(load_documents(write(tmp_path / "nips", {"val.lower": "a <eos> b\n" * 408}))["validation"]) == 408


def test_a_listed_file_that_is_missing_is_named(tmp_path):
    with pytest.raises(ValueError, match="line 2 lists P02"):
        load_documents(write(tmp_path, FORMS["aan"] | {"split/test": "P01.txt\nP02.txt"}))
