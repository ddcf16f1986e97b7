"""What is judged of a draft. Code, tables, headings, quotations, front matter and bullet lists are left alone."""

import itertools
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..checks import UsageError, UsageTypeError, import_extra
from ..data.text import MOST_CHARACTERS, TextFile, check_size, joined
from ..inputs.splitting import split_text

_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)[ \t]*\n\S.*?\n(\1|\.\.\.)[ \t]*(?=\n|\Z)")
_NOT_PROSE = re.compile(r"(?i)heading|title|caption|toc|quote|code|preformatted|macro|bibliography|header|footer")


@dataclass(frozen=True)
class Passage:
    line: int  # where it starts, from 1; in Word, the paragraph's number
    units: list[str]  # its sentences or items, as written
    texts: list[str]  # those without their markup
    is_list: bool = False

    def as_text(self, order: list[int]) -> str:
        if self.is_list:
            return "\n".join(f"{number}. {self.units[index]}" for number, index in enumerate(order, start=1))
        return " ".join(self.units[index] for index in order)


def read_draft(draft: object, language: str, encoding: str | None = None) -> list[Passage]:
    """A string is Markdown, and a path is a file of Markdown, plain text or .docx."""
    if isinstance(draft, str):
        return list(_from_markdown(draft, language))
    if not isinstance(draft, Path):
        raise UsageTypeError(f"A draft is its text as a str, or its file as a Path, not {type(draft).__name__}.")
    if not draft.is_file():
        raise UsageError(f"There is no file {draft}. Check the path.")
    if draft.suffix.lower() == ".docx":
        return list(_from_word(draft, language))
    if draft.suffix.lower() in (".doc", ".odt", ".pdf", ".rtf", ".pages"):
        raise UsageError(f"{draft} cannot be read. Save it as .docx, Markdown or plain text.")
    text = joined(TextFile(draft, str(draft), encoding), str(draft))
    # In plain text, an indent opens a paragraph and is no code.
    return list(_from_markdown(re.sub(r"(?m)^[ \t]+", "", text) if draft.suffix.lower() == ".txt" else text, language))


def _library(name: str) -> ModuleType:
    return import_extra(name, "review", "Reviewing this draft")


def _from_markdown(text: str, language: str) -> Iterator[Passage]:
    parser = _library("markdown_it").MarkdownIt("commonmark").enable(["table", "strikethrough"])
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)

    def plain(unit: str) -> str:
        pieces = parser.parseInline(unit)[0].children
        return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline"))

    def written(paragraph: Any) -> str:
        return " ".join(paragraph.children[0].content.split())

    for node in _library("markdown_it.tree").SyntaxTreeNode(parser.parse(text)).children:
        if node.type == "paragraph":
            units = split_text(written(node), language)
        elif node.type == "ordered_list" and all(one.children and one[0].type == "paragraph" for one in node.children):
            units = [written(item[0]) for item in node.children]
        else:
            continue
        yield Passage(node.map[0] + 1, units, list(map(plain, units)), node.type == "ordered_list")


def _from_word(path: Path, language: str) -> Iterator[Passage]:
    docx = _library("docx")
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = (one.file_size for one in archive.infolist() if one.filename.endswith(".xml"))
            check_size(sum(sizes), str(path), 4 * MOST_CHARACTERS)
        document = docx.Document(str(path))
    except UsageError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, docx.opc.exceptions.OpcError) as error:
        raise UsageError(f"{path} is no sound Word file ({error}). Save it again as .docx.") from None
    filled = ((number, one) for number, one in enumerate(document.paragraphs, start=1) if one.text.strip())
    kinds = ((number, " ".join(one.text.split()), _kind(document, one)) for number, one in filled)
    # The sub-items of a list do not end it.
    for kind, group in itertools.groupby((one for one in kinds if one[2] != "nested"), lambda one: one[2]):
        members = list(group)
        if kind == "prose":
            for number, text, _ in members:
                yield Passage(number, units := split_text(text, language), units)
        elif kind != "other":
            yield Passage(members[0][0], units := [text for _, text, _ in members], units, is_list=True)


def _kind(document: Any, paragraph: Any) -> str:
    """One of "prose", "nested" and "other", or the id of the numbered list that it is an item of."""
    if _NOT_PROSE.search(paragraph.style.name or ""):
        return "other"

    def setting(name: str) -> str | None:
        elements = (paragraph.paragraph_format.element, paragraph.style.element)
        return next((value for one in elements for value in one.xpath(f"./w:pPr/w:numPr/w:{name}/@w:val")), None)

    if not (number := setting("numId")) or not number.isdecimal() or number == "0":
        return "prose"
    if setting("ilvl") not in (None, "0"):
        return "nested"
    definition = f"w:abstractNum[@w:abstractNumId=../w:num[@w:numId={number}]/w:abstractNumId/@w:val]"
    forms = document.part.numbering_part.element.xpath(f"{definition}/w:lvl[@w:ilvl=0]/w:numFmt/@w:val")
    return "other" if forms in ([], ["bullet"], ["none"]) else number
