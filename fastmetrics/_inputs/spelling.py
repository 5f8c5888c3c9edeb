"""Tell when two labels or column names are one and the same, written in different ways."""

import decimal
import itertools
import re
import unicodedata
from collections.abc import Hashable, Sequence

Words = tuple[Hashable, ...]
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[^\s_]")  # a number, a run of letters, or one sign


def _folded(label: Hashable) -> str:
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    return "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if c.isprintable())


def _number_or_text(text: str) -> Hashable:
    try:
        number = decimal.Decimal({"true": "1", "false": "0"}.get(text, text))
    except decimal.InvalidOperation:
        return text
    return number if number.is_finite() else text


def spelling(label: Hashable) -> Hashable:
    """What is left of a label without its spacing, its case, and the way that a number is written."""
    return _number_or_text(_folded(label).replace(" ", ""))


def distinguishing_words(names: Sequence[Hashable]) -> list[Words]:
    """Each name without the words that all begin or end with: "b" of "proba_b", "P(B)" or "b_true"."""
    words = [tuple(map(_number_or_text, _WORD.findall(_folded(name)))) for name in names]
    for _ in ("beginning", "end"):
        shared = len(list(itertools.takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))))
        words = [name[shared:][::-1] for name in words]
    return words
