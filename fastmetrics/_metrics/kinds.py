"""What a prediction can be, and the options that all metrics of that kind take."""

from collections.abc import Callable
from typing import NamedTuple

from .._errors import require_choice, require_whole
from .._inputs.rows import omits_missing
from .._states.confusion.options import parse_options
from .._types import Keywords


class Kind(NamedTuple):
    """`checked` gives every option in plain types. Those in `for_formulas` reach only the formulas that name them."""

    name: str
    options: tuple[str, ...]
    checked: Callable[..., Keywords]
    for_formulas: tuple[str, ...] = ()


def _value_options(n_features: object = None, zero_actual: str = "inf", nan_policy: str = "raise") -> Keywords:
    require_choice("zero_actual", zero_actual, ("inf", "skip"))
    omits_missing(nan_policy)
    features = None if n_features is None else require_whole("n_features", n_features, 0)
    return {"n_features": features, "zero_actual": zero_actual, "nan_policy": nan_policy}


def _label_options(**options: object) -> Keywords:
    return parse_options(**options).as_keywords()


VALUES = Kind("value", ("n_features", "zero_actual", "nan_policy"), _value_options, ("n_features", "zero_actual"))
_OF_CLASSES = ("labels", "pos_label", "ignore_label", "nan_policy", "multilabel", "class_axis", "logits")
LABELS = Kind("label", (*_OF_CLASSES[:3], "zero_division", *_OF_CLASSES[3:], "threshold"), _label_options)
SCORES = Kind("score", _OF_CLASSES, _label_options)
