"""The published forms of the papers' benchmarks, and the sizes that the papers report."""

import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..checks import UsageError
from ..inputs.documents import as_sentences
from .records import Record, Records
from .text import TextFile

# Barzilay and Lapata's files open each line with an id, such as "ntsb1234txt-1-5-5-0-1".
ID_PREFIX = re.compile(r"^[A-Za-z]+\d[\w.]*(?:-\d+){3,}\S*\s+")
# Train, validation and test: Table 2 of Cui et al. (2020), and for the last two Barzilay and Lapata's own splits.
_SIZES = {
    "nips": (2427, 408, 377),
    "aan": (8569, 962, 2626),
    "nsf": (96070, 10185, 21580),
    "arxiv": (884912, 110614, 110615),
    "sind": (40155, 4990, 5055),
    "roc": (78529, 9816, 9817),
    "accidents": (100, None, 100),
    "earthquakes": (100, None, 99),
}
_ALIASES = {"rocstories": "roc", "rocstory": "roc", "vist": "sind"}
# Logeswaran et al.'s NIPS splits are years.
YEAR_SPLITS = {"2013le_papers": "train", "2014_papers": "validation", "2015_papers": "test"}


def benchmark_named(folder: Path) -> str | None:
    name = folder.resolve().name.lower()
    return _ALIASES.get(name, name if name in _SIZES else None)


def check_size(benchmark: str, split: str | None, count: int, name: str) -> None:
    expected = dict(zip(("train", "validation", "test"), _SIZES[benchmark], strict=True)).get(split or "")
    if expected not in (None, count):
        warnings.warn(
            f"The {split} split of {name} has {count} documents, and the paper's {benchmark} has {expected}. Figures "
            "on it cannot be compared with the paper's.",
            stacklevel=2,
        )


def is_id_list(path: Path) -> bool:
    """Whether it is a `split/<name>` of Logeswaran et al., which lists the files of `txt_tokenized/`."""
    return path.parent.name == "split" and (path.parent.parent / "txt_tokenized").is_dir()


def listed_records(path: Path, name: str) -> Records:
    folder = path.parent.parent / "txt_tokenized"
    for number, line in TextFile(path, name):
        if identifier := line.strip():
            files = (folder / Path(form).name for form in (identifier, f"a{identifier}.txt", f"{identifier}.txt"))
            if file := next(filter(Path.is_file, files), None):
                sentences = [text.strip() for _, text in TextFile(file, str(file)) if text.strip()]
                yield Record(str(file), sentences, {"id": identifier})
            else:
                yield UsageError(
                    f"{name}, line {number} lists {identifier}, which is not in {folder}. Add or unlist it."
                )


def sind_records(annotations: list[Any], name: str) -> Records:
    stories: dict[object, list[tuple[int, str]]] = defaultdict(list)
    for number, entry in enumerate(annotations, start=1):
        try:
            [photo] = entry
            [text] = as_sentences([photo["original_text"]], name)
            stories[photo["story_id"]].append((int(photo["worker_arranged_photo_order"]), text))
        except (KeyError, OverflowError, TypeError, ValueError):
            yield UsageError(f"{name}, annotation {number} is not as in VIST's story-in-sequence files. Mend it.")
    for story, parts in stories.items():
        yield Record(f"{name}, story {story}", [text for _, text in sorted(parts)], {"story_id": story})


def rebart_record(place: str, value: dict[str, Any]) -> Record | ValueError:
    shuffled = as_sentences(value["shuf_sents"], place)
    fields = {name: value[name] for name in value if name not in ("shuf_sents", "orig_sents")}
    if not value.get("orig_sents"):
        return Record(place, shuffled, fields, is_shuffled=True)
    order = list(map(str, value["orig_sents"])) if isinstance(value["orig_sents"], list) else []
    if sorted(order) != sorted(map(str, range(len(shuffled)))):
        return UsageError(f'{place}: "orig_sents" must name each of "shuf_sents" once, counting from 0.')
    return Record(place, [shuffled[int(index)] for index in order], fields)
