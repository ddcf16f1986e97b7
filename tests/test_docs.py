import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from tiny import build_model, staged_documents, write_documents

from modeling_berson import SentenceOrderingPipeline, bundled

ROOT = Path(__file__).parents[1]
LINKED = [ROOT / "README.md", ROOT / "CONTRIBUTING.md"]
# test_extending.py runs the examples of that page, which register parts.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - {ROOT / "docs/extending.md"})]
GUIDES = [
    (language, code, shown)
    for page in sorted(ROOT.glob("docs/guides/*.md"))
    for language, code, shown in re.findall(
        "```(python|sh)\n([^`]*)```\n\n```text\n([^`]*)```", page.read_text(encoding="utf-8")
    )
]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def with_tiny_parts(hub, backbone, bart, checkpoint, corpus, tmp_path, monkeypatch):
    """Swaps the real models and data of an example for tiny ones."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(bundled._FOLDERS, "large", checkpoint)
    mine = write_documents(tmp_path / "mine.jsonl", staged_documents(4))
    parts = {"albert/albert-base-v2": backbone, "examples/": f"{ROOT}/examples/", "dev.jsonl": mine}
    parts["facebook/bart-large-mnli"] = bart
    parts["sentence-transformers/all-MiniLM-L6-v2"] = backbone
    parts |= {"MQ2008": f"{ROOT}/examples/letor.txt", "runs/exams.jsonl": mine}
    # A name stands before any that it begins with.
    folders = "NIPS OPEN ROC_TRAIN ROC ACCIDENTS LONG LANGUAGES/en LANGUAGES runs/corpus runs/long-only runs/long"
    folders += " data/written/messages runs/first runs/second runs/third runs/languages runs/fourth"
    folders += " runs/thinned runs/native runs/windows runs/latin"
    parts |= dict.fromkeys(folders.split(), corpus)

    def swap(text):
        # The real critic and the real multilingual encoder would need the Hub.
        text = re.sub(" --critic \\S+| --model multilingual", "", text)
        text = text.replace("--models multilingual", f"--models {checkpoint}")
        trained = "messages|quick|nips-best|roc-best|paper|stage-.|round-\\S*|large-\\S*|narrow|both|converted"
        trained += "|grid|bart\\S*|pairwise/\\S*"
        text = re.sub(f"(?<!--output-dir )runs/({trained})", checkpoint, text)
        return re.sub("|".join(parts), lambda match: parts[match[0]], text)

    return swap


def small_heads(command, recipe):
    """Flags that shorten the fitting of heads. A tiny start is given the heads that its recipe goes on fitting."""
    if re.search("model:? default", command if "--model " in command else recipe):
        return ["--belongs-samples", "4"]
    belongs = ["--belongs-size", "4", "--belongs-samples", "4"] if "belongs_" in recipe else []
    return belongs + (["--place-size", "8", "--place-epochs", "1"] if "place_" in recipe else [])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run(page, with_tiny_parts):
    for block in blocks(page, "python"):
        exec(with_tiny_parts(block), {})


@pytest.mark.parametrize(
    "command",
    sorted(
        {
            line
            for page in PAGES
            for block in blocks(page, "sh")
            for line in re.findall("(?m)^berson (?!serve).*", block)
        }
    ),
)
def test_the_commands_run(command, with_tiny_parts, berson, backbone, bart, tokenizer, tmp_path):
    words = shlex.split(with_tiny_parts(command), comments=True)[1:]
    recipe = Path(words[1]).read_text(encoding="utf-8") if words[1].endswith(".yaml") else ""
    if words[0] == "train":
        words += ["--minutes", "0.01"] if "--minutes" in words else ["--max-steps", "1"]
        words += ["--domain-weights", "{}", "--dataloader-num-workers", "0", "--conversion-samples", "4"]
        words += small_heads(command, recipe)
        words += ["--max-report-samples", "2", "--max-eval-samples", "2"]
        words += ["--max-sentence-length", "24", "--teacher-cache", tmp_path / "cache"]
        words += ["--card", "{}", "--shared-layers", "2"] if "--teacher" in words else ["--card", "{}"]
    if words[0] == "compare" and "--models" not in words:
        length = ["--minutes", "0.01"] if "all-systems" in command else ["--max-steps", "1"]
        words += ["--documents", "4"] if "--documents" in words else length
        words += ["--presets", "b-tsort", "--seeds", "1", "--split", "validation", "--max-sentence-length", "24"]
    if words[0] == "rank":
        words += ["--rankers", "best-feature"] if "all" in words else []
    if re.search("(?m)^encoder:", recipe):
        words += ["--encoder", bart if "large/" in command else backbone]
    if start := re.search("(?m)^model: (runs/.*)", recipe):
        words += ["--model", tmp_path / "rewriter" if "large/" in command else with_tiny_parts(start[1])]
        if "large/" in command:
            SentenceOrderingPipeline(build_model(preset="rewriter"), tokenizer).save_pretrained(words[-1])
    if "--predictions" in words:
        berson(*[word.replace("--predictions", "--output") for word in words])
    if "--split" in words and words[0] in ("evaluate", "compare"):
        words += ["--split", "validation"]
    status, _, err = berson(*words)
    assert status == 0, err


@pytest.mark.parametrize("page", LINKED, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """`make docs` checks those of the manual."""
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/generate_api.py"))["page"]()
    assert f"{page}\n" == (ROOT / "docs/api.md").read_text(encoding="utf-8"), (
        "python docs/generate_api.py > docs/api.md"
    )


def test_the_readme_shows_its_real_output(capsys):
    exec(blocks(ROOT / "README.md", "python")[0], {})
    assert capsys.readouterr().out == blocks(ROOT / "README.md", "text")[0]


@pytest.mark.parametrize(("language", "code", "shown"), GUIDES, ids=range(len(GUIDES)))
def test_a_guide_shows_real_output(language, code, shown, berson, capfd, monkeypatch):
    monkeypatch.chdir(ROOT)
    if language == "sh":
        assert berson(*shlex.split(code)[1:])[1] == shown
    else:
        exec(code, {})
        assert capfd.readouterr().out == shown


def test_the_manual_shows_the_real_chances_of_belonging(capsys):
    page = ROOT / "docs/ordering.md"
    exec(next(block for block in blocks(page, "python") if '["belongs"]' in block), {})
    shown = json.loads(next(block for block in blocks(page, "text") if re.match(r"\[\d\.", block)))
    # Another CPU's precision may round one the other way.
    assert json.loads(capsys.readouterr().out) == pytest.approx(shown, abs=0.11)


@pytest.mark.parametrize("call", ['key="body"', ".repair(text)"])
def test_the_manual_shows_real_output(call, capsys):
    page = (ROOT / "docs/ordering.md").read_text(encoding="utf-8")
    examples = re.findall("```python\n([^`]*)```\n\n```text\n([^`]*)```", page)
    [(code, shown)] = [example for example in examples if call in example[0]]
    exec(code, {})
    assert capsys.readouterr().out == shown
