"""The page, in headless Chromium. With BERSON_SCREENSHOTS set to a folder, each test leaves its picture there."""

import csv
import json
import os
import re
import shutil
import threading
from pathlib import Path

import docx
import pytest
from huggingface_hub import constants
from playwright.sync_api import expect, sync_playwright
from serving import adapter_on_the_hub, serving

from modeling_berson import bundled, pipeline
from modeling_berson.server.models import Models

EXAMPLES = Path(__file__).parents[2] / "examples"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
SCREENS = {"desktop": {"width": 1100, "height": 700}, "phone": {"width": 390, "height": 664}}
RAIN = ["So they ran inside.", "It began to rain.", "The sky grew dark."]
PATIENCE = 120_000
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def orderer():
    return pipeline("sentence-ordering")


@pytest.fixture(scope="module")
def address(orderer, checkpoint):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("large", "multilingual"):
            patch.setitem(bundled._FOLDERS, name, checkpoint)
        with serving(orderer, Models(orderer, None, lambda name: pipeline("sentence-ordering", name))) as address:
            yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        permissions = ["clipboard-read", "clipboard-write"]
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_context(permissions=permissions)


@pytest.fixture(params=SCREENS)
def blank(browser, request):
    page, errors = browser.new_page(), []
    page.set_viewport_size(SCREENS[request.param])
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    if folder := os.environ.get("BERSON_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png", full_page=True, animations="disabled")
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert (errors, width) == ([], SCREENS[request.param]["width"])


@pytest.fixture
def page(blank, address):
    asked = []
    blank.on("request", lambda request: asked.append(request.url))
    blank.goto(address)
    yield blank
    assert [url for url in asked if not url.startswith((address, "data:", "blob:"))] == []


@pytest.fixture
def gate(orderer, monkeypatch):
    """The model waits for as long as this is clear."""
    gate, stream = threading.Event(), orderer.stream

    def held(*given):
        gate.wait(PATIENCE / 1000)
        yield from stream(*given)

    monkeypatch.setattr(orderer, "stream", held)
    yield gate
    gate.set()


def shown(page, selector):
    return page.locator(selector).locator("visible=true")


def status(page):
    return shown(page, ".result > div > [role=status]:not(.progress)")


def field(page, name):
    return page.get_by_role("textbox", name=name)


def press(page, name, role="button"):
    page.get_by_role(role, name=name).locator("visible=true").first.press("Enter")


def choose(page, name, option):
    page.get_by_label(name, exact=True).click()
    page.get_by_role("option", name=option).click()


def order(page, sentences):
    field(page, "Text").fill("\n".join(sentences))
    press(page, "Put in order")


def upload(page, name, path):
    with page.expect_file_chooser() as chooser:
        press(page, name)
    chooser.value.set_files(path)


def copied(page, name):
    press(page, name)
    expect(shown(page, "button[data-copy]:text('Copied')")).to_have_count(1)
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name, "link")
    return Path(download.value.path()).read_text("utf-8")


def too_small_to_tap(page):
    controls = shown(page, ":is(button, a, select, summary, label:has(input)):not([aria-hidden=true] *)")
    return controls.evaluate_all("all => all.filter(one => one.offsetHeight < 44).map(one => one.outerHTML)")


def test_an_example_is_ordered_from_the_keyboard(page):
    press(page, "Example: a story")
    expect(shown(page, ".reading h2")).to_have_text("Read as 4 sentences")
    press(page, "Put in order")
    expect(shown(page, ".order li").first).to_contain_text("Nadia found")
    expect(status(page)).to_contain_text("sure")
    expect(shown(page, ".source")).to_have_text("Read as 4 sentences in English, by the fast model.")
    assert [shown(page, part).count() for part in (".order mark", "details", ".matrix td")] == [2, 3, 17]
    assert too_small_to_tap(page) == []
    heading, language = page.locator("h1").bounding_box(), page.get_by_label("Language").bounding_box()
    assert heading["x"] + heading["width"] <= language["x"] or heading["y"] + heading["height"] <= language["y"]


def test_a_result_belongs_to_the_input_beside_it(page, gate, tmp_path):
    order(page, RAIN)
    expect(shown(page, ".progress")).to_contain_text("Ordering 3 sentences")
    expect(shown(page, ".progress")).to_be_in_viewport()
    order(page, ["She ate it.", "Mia baked a pie."])
    gate.set()
    expect(shown(page, ".order li span")).to_have_text(["Mia baked a pie.", "She ate it."])
    expect(status(page)).to_be_in_viewport()
    expect(shown(page, ".stale")).to_have_count(0)
    press(page, "Example: a story")
    expect(shown(page, ".stale")).to_contain_text("earlier input")
    press(page, "Update it")
    expect(shown(page, ".order li")).to_have_count(4)
    expect(shown(page, ".stale")).to_have_count(0)

    press(page, "File", "tab")
    gate.clear()
    upload(page, "Order a file", EXAMPLES / "stories.jsonl")
    expect(shown(page, ".progress")).to_contain_text("Ordering: 0 of")
    upload(page, "Order a file", EXAMPLES / "steps.csv")
    gate.set()
    expect(status(page)).to_contain_text("of steps.csv")
    (tmp_path / "big.txt").write_text("It rained.\n" * 30_000)
    upload(page, "Order a file", tmp_path / "big.txt")
    expect(shown(page, ".result")).to_contain_text("big.txt is too large: it has 330 kB")
    expect(shown(page, ".order, .toast-body")).to_have_count(0)
    page.route("**/upload*", lambda route: route.abort())
    upload(page, "Order a file", EXAMPLES / "steps.csv")
    expect(shown(page, ".result [role=alert]")).to_contain_text("Upload steps.csv again.")


def test_a_list_has_one_set_of_numbers_and_is_copied_and_downloaded(page):
    order(page, ["7. She planted it.", "5. Mia found a seed."])
    expect(shown(page, ".order li")).to_have_text([re.compile("^5Mia found a seed"), re.compile("^7She planted")])
    expect(shown(page, ".other summary")).to_contain_text("7, 5")
    expect(shown(page, ".matrix th")).to_have_text(["5", "7", "5", "7"])
    assert copied(page, "Copy") == "5. Mia found a seed.\n7. She planted it."
    assert json.loads(downloaded(page, "ordered.jsonl"))["order"] == [1, 0]
    selection = "list => (getSelection().selectAllChildren(list), getSelection().toString())"
    assert shown(page, ".order").evaluate(selection).split() == ["Mia", "found", "a", "seed.", "She", "planted", "it."]


def test_any_sentence_is_pinned_to_any_place_and_text_stays_text(page):
    odd = 'So <img src=x onerror=document.title=1> ${7*7} {{7*7}} "**ran**".'
    field(page, "Text").fill(f"It began to rain.\n{odd}\nThe sky grew dark.")
    page.get_by_label("Place of 2").select_option("First")
    press(page, "Put in order")
    expect(shown(page, ".order li span").first).to_have_text(odd)
    expect(status(page)).to_contain_text("among the orders that keep your pins")
    page.get_by_label("Place of 3").select_option("Last")
    press(page, "Update it")
    expect(status(page)).to_contain_text("Your pins allow only this order.")
    assert copied(page, "Copy") == f"{odd}\nIt began to rain.\nThe sky grew dark."
    assert page.title() == "Sentence ordering"


def test_the_units_and_the_language_are_corrected_and_a_text_is_repaired(page, orderer):
    order(page, ["Es begann zu regnen. Der Himmel war dunkel.", "Also rannten sie schnell ins Haus."])
    expect(shown(page, ".source")).to_have_text("Read as 3 sentences in German, by the multilingual model.")
    page.get_by_label("Lines", exact=True).check()
    expect(shown(page, ".reading h2")).to_have_text("Read as 2 lines")
    choose(page, "Language", "English")
    press(page, "Update it")
    expect(shown(page, ".source")).to_have_text("Read as 2 lines in English, by the fast model.")
    page.get_by_label("nearly in order").check()
    story = ["Mia found a seed.", "By summer it was a tall sunflower.", "She planted it in the garden."]
    order(page, story)
    expect(shown(page, ".order li span")).to_have_text(orderer.repair(story)["sentences"])
    expect(status(page)).to_contain_text(re.compile("against yours|Nothing is clearly misplaced"))


def test_typed_text_survives_a_reload_and_a_loss_of_the_network(page):
    field(page, "Text").fill("\n".join(RAIN))
    page.get_by_label("Place of 3").select_option("Place 2")
    press(page, "Review", "tab")
    field(page, "Draft").fill("Kept.")
    page.reload()
    expect(field(page, "Draft")).to_have_value("Kept.")
    press(page, "Order", "tab")
    expect(page.get_by_label("Place of 3")).to_have_value("2")
    page.context.set_offline(True)
    try:
        press(page, "Put in order")
        expect(shown(page, ".result [role=alert]")).to_contain_text("The server did not answer")
        field(page, "Text").fill("\n".join([*RAIN, "It was typed offline."]))
    finally:
        page.context.set_offline(False)
    expect(shown(page, ".result [role=alert]")).to_contain_text("reloaded before the result came")
    press(page, "Put in order")
    expect(shown(page, ".order li span").nth(1)).to_have_text(RAIN[2])
    expect(field(page, "Text")).to_have_value("\n".join([*RAIN, "It was typed offline."]))


def test_an_exam_question_is_answered_after_a_mistake_that_loses_nothing(page):
    press(page, "Exam", "tab")
    field(page, "Question").first.fill("No parts here.")
    press(page, "Answer")
    expect(shown(page, ".problem [role=alert]")).to_contain_text("parts")
    expect(field(page, "Question").first).to_have_value("No parts here.")
    press(page, "Example: four parts")
    expect(field(page, "Question").first).to_have_value(re.compile("BADC"))
    press(page, "Answer")
    expect(status(page)).to_contain_text("B A D C, choice (b)")
    expect(status(page)).to_be_in_viewport()
    expect(shown(page, ".result .choices li").nth(2)).to_contain_text("c C B A D")
    expect(shown(page, ".problem [role=alert]")).to_have_count(0)
    field(page, "Question").first.fill("(A) She planted it. (B) Mia found a seed.\n(a) BA (b) AB")
    press(page, "Answer")
    expect(shown(page, ".result .choices li")).to_contain_text(["a B A", "b A B"])
    assert copied(page, "Copy") == "B A, choice (a)\n(B) Mia found a seed.\n(A) She planted it."


def test_a_pasted_draft_and_a_word_file_are_reviewed(page, tmp_path):
    press(page, "Review", "tab")
    document = docx.Document()
    document.add_paragraph("It began to rain. So they ran inside.")
    document.save(tmp_path / "a (1).docx")
    upload(page, "Review a file", tmp_path / "a (1).docx")
    expect(status(page)).to_have_text("No suggestions in 1 passage of a (1).docx.")
    page.get_by_label("Only near-certain ones").check()
    press(page, "Update it")
    expect(shown(page, ".stale")).to_have_count(0)
    expect(status(page)).to_contain_text("a (1).docx")
    page.get_by_label("Likely faults").check()
    press(page, "Example: a report")
    expect(field(page, "Draft")).not_to_be_empty()
    press(page, "Review the draft")
    expect(shown(page, ".result h2").first).to_have_text("Line 3: sentence 2 reads better after 4")
    expect(status(page)).to_be_in_viewport()
    assert downloaded(page, "Revised draft") == f"# Battery trial\n\n{copied(page, 'Copy the suggestion')}"
    assert too_small_to_tap(page) == []


def test_a_file_is_ordered_once_and_downloaded_in_any_form(page, berson, tmp_path):
    press(page, "File", "tab")
    (tmp_path / "bad.jsonl").write_text('{"sentences": ["a"]}\n{"sentences": [\n')
    upload(page, "Order a file", tmp_path / "bad.jsonl")
    expect(shown(page, ".problem [role=alert]")).to_contain_text("bad.jsonl, line 2")
    assert not re.search("berson-|--", shown(page, ".problem [role=alert]").inner_text())
    upload(page, "Order a file", EXAMPLES / "steps.csv")
    expect(status(page)).to_contain_text("of steps.csv")
    expect(page.get_by_label("tells documents apart")).to_contain_text("Automatic: recipe_id")
    expect(shown(page, ".head:has(:checked) b")).to_have_text("step")
    berson("order", EXAMPLES / "steps.csv", "--output", tmp_path / "a.csv")
    texts = downloaded(page, "steps-ordered.csv"), (tmp_path / "a.csv").read_text("utf-8")
    found, expected = ([row[:5] + row[6:] for row in csv.reader(text.splitlines())] for text in texts)
    assert found == expected
    assert downloaded(page, "steps-ordered.txt").splitlines()[0] == expected[1][4]
    assert json.loads(downloaded(page, "steps-ordered.jsonl").splitlines()[0])["recipe_id"] == "tea"


def test_a_tables_unknown_columns_are_picked_on_the_page(page, tmp_path):
    press(page, "File", "tab")
    rows = [f"{ref},{text}" for ref in "xy" for text in ("So they ran to the café.", "It began to rain.")]
    (path := tmp_path / "mine.csv").write_bytes("\n".join(["ref,wording", *rows]).encode("cp1252"))
    upload(page, "Order a file", path)
    expect(shown(page, ".problem [role=alert]")).to_contain_text("Tick the column with the text below.")
    page.get_by_role("checkbox", name="wording").check()
    page.get_by_label("tells documents apart").select_option("ref")
    press(page, "Read the file again")
    expect(status(page)).to_have_text("2 documents of mine.csv were ordered.")
    expect(shown(page, ".result .note")).to_have_text(re.compile("^mine.csv is not UTF-8, [^/]* choose the encoding.$"))
    expect(shown(page, ".result h2").first).to_have_text("ref: x")
    assert too_small_to_tap(page) == []


def test_the_accurate_model_is_downloaded_only_after_its_size_is_shown(page, hub, backbone, tmp_path, monkeypatch):
    monkeypatch.setitem(bundled._FOLDERS, "large", adapter_on_the_hub(backbone, tmp_path))
    size = Path(backbone, "model.safetensors").stat().st_size
    choose(page, "Model", "Accurate")
    order(page, RAIN)
    expect(status(page)).to_contain_text(f"has to download first. That is {size / 1000:.1f} kB")
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.safetensors"))
    press(page, "and go on")
    expect(shown(page, ".source")).to_contain_text("by the accurate model")
    expect(shown(page, ".order li span")).to_have_text(pipeline("sentence-ordering", "large")(RAIN)["sentences"])


def test_the_report_of_an_evaluation_is_readable(blank, berson, checkpoint, corpus, tmp_path):
    flags = ["--model", checkpoint, "--split", "validation", "--report", tmp_path / "report.html"]
    assert berson("evaluate", corpus, *flags)[0] == 0
    blank.goto((tmp_path / "report.html").as_uri())
    boxes = [cell.bounding_box() for cell in blank.locator("td.meaning").all()]
    assert (min(box["width"] for box in boxes) > 300, max(box["height"] for box in boxes) < 70) == (True, True)
