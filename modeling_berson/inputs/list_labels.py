"""List labels such as "1." and "(B)", which would give the order away, or mislead."""

import re
import string
import unicodedata

_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
_MARK = rf"(?:{_NUMBER}|[a-z]\d{{0,3}}|[ivx]{{2,6}})"
_DASH = r"[-\u2013\u2014]"
_BULLET = r"[-*•‣◦]"
# Numbers and letters in circles or brackets, with a stop, or on a key.
_ENCLOSED = r"(?:[\u2460-\u24ff\u2776-\u2793\u3251-\u325f\U0001f110-\U0001f169]|\d\ufe0f?\u20e3)[.:]?"
LABEL = re.compile(
    rf"""\s*(?:(?:{_BULLET}\s+)?(?:\*\*)?(?:
        (?:\\?\(\s*{_MARK}\.?\s*\\?\) | \\?\[{_MARK}\\?\] | {_MARK}[\\. ]?\))[.:]?
        | \uff08{_MARK}\uff09 | \d{{1,3}}[\u3001\uff0e](?!\d) | {_ENCLOSED}
        | (?:step|sentence|paragraph|page|no\.|\#)\s*{_NUMBER}(?:\s*(?:[.:)](?!\d)|{_DASH}\s) | (?=\s+(?-i:[A-Z])))
        | (?P<initial>[a-z])(?:[\\ ]?[.:](?=[\s*]|$|[a-z]{{2}}) | \s?{_DASH}(?=\s))
        | (?![a-z][\\ ]?[.:]){_MARK}(?:[.:](?=[\s*]|$|[^\W\d_]) | [\\ ][.:](?=\s) | \s?{_DASH}(?=\s) | (?=\t))
    )(?:\*\*)? | {_BULLET}(?=\s))\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_NUMBER = re.compile(r"\s*(\d{1,3}) +")


def without_labels(sentences: list[str]) -> list[str]:
    """Labels count only if at least two sentences, and at least half of them, have one.

    >>> without_labels(["(B) Bake it.", "1. Mix it."]), without_labels(["J. Doe came.", "A. Roe left."])
    (['Bake it.', 'Mix it.'], ['J. Doe came.', 'A. Roe left.'])
    """
    labelled = zip(sentences, _labels(sentences), strict=True)
    return [sentence[label.end() :] if label else sentence for sentence, label in labelled]


def label_names(sentences: list[str]) -> list[str]:
    """Each sentence's label without its signs, or "".

    >>> label_names(["(B) Bake it.", "② Eat it.", "Mix it."])
    ['B', '2', '']
    """
    texts = (unicodedata.normalize("NFKC", label[0]) if label else "" for label in _labels(sentences))
    return ["".join(str(unicodedata.digit(sign, sign)) for sign in text if sign.isalnum()) for text in texts]


def _labels(sentences: list[str]) -> list[re.Match[str] | None]:
    labels = [LABEL.match(sentence) for sentence in sentences]
    initials = "".join(sorted({label["initial"].lower() for label in labels if label and label["initial"]}))
    is_roman = set(initials) <= set("ivx") and any(label and "ii" in label[0].lower() for label in labels)
    # "J." is somebody's initial, unless its fellows make a run of the alphabet.
    if not is_roman and (len(initials) < 2 or initials not in string.ascii_lowercase):
        labels = [None if label and label["initial"] else label for label in labels]
    # Likewise, a number without a stop is a label only if they count the sentences.
    numbers = [_BARE_NUMBER.match(sentence) for sentence in sentences]
    if not any(labels) and sorted(int(one[1]) for one in numbers if one) == list(range(1, len(sentences) + 1)):
        labels = numbers
    return labels if sum(map(bool, labels)) >= max(2, len(sentences) / 2) else [None] * len(sentences)
