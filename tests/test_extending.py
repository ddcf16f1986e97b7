import re
import shlex
import sys
from pathlib import Path

import pytest
from tiny import staged_documents

from modeling_berson import pipeline
from modeling_berson.parts import PARTS

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
[MODULE] = re.findall("```python\n(.*?)```", PAGE, re.DOTALL)
TRAIN, ORDER = (
    shlex.split(line.replace("examples/", f"{ROOT}/examples/")) for line in re.findall("(?m)^berson (.*)", PAGE)
)


@pytest.mark.usefixtures("own_registry")
def test_the_manuals_decoder_trains_and_reloads_once_it_is_imported(berson, backbone, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("toy.py").write_text(MODULE)
    assert len(MODULE.splitlines()) < 40
    status, _, err = berson(
        *TRAIN,
        "--encoder",
        backbone,
        "--data",
        corpus,
        "--learning-rate=3e-3",
        "--num-train-epochs=15",
        "--eval-strategy=no",
        "--intermediate-size=32",
        "--bf16=false",
    )
    assert status == 0, err
    assert berson(*ORDER)[0] == 0

    orderer, documents = pipeline("sentence-ordering", model="runs/toy"), staged_documents(10, seed=3)
    assert sum(orderer(document[::-1])["sentences"] == document for document in documents) >= 9
    assert orderer.model.config.toy_width == 32
    assert not list(Path("runs/toy").glob("*.py"))
    assert re.search("a toy from the manual.*import toy", Path("runs/toy/README.md").read_text("utf-8"), re.DOTALL)

    del PARTS["decoder_type"]["toy"], sys.modules["toy"]
    status, _, err = berson("order", ROOT / "examples/story.txt", "--model", "runs/toy")
    assert status == 2
    assert "--import toy" in err


def test_a_module_that_is_not_there_is_named(berson):
    status, _, err = berson("order", ROOT / "examples/story.txt", "--import", "no_such_parts.py")
    assert (status, "no module no_such_parts.py" in err) == (2, True)
