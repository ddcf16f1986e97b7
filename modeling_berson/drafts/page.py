"""Drafts beside their suggestions, as one HTML page with no script and nothing to fetch."""

from pathlib import Path

from ..evaluation.templates import template
from .passages import Passage
from .review import Finding


def render_page(drafts: dict[str, list[tuple[Passage, Finding | None]]]) -> str:

    def row(passage: Passage, finding: Finding | None) -> dict[str, object]:
        return {"line": passage.line, "text": passage.as_text(list(range(len(passage.units)))), "finding": finding}

    return template(Path(__file__).with_name("page.html")).render(
        drafts={name: [row(*pair) for pair in pairs] for name, pairs in drafts.items()}
    )
