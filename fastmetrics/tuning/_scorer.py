"""Metrics as scikit-learn scorers."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from .._by_name.families import families_for, family_for, options_for
from .._by_name.ranking import ranked_values
from .._classification.counter import distinct_labels
from .._classification.options import check_pos_label, is_zero_one, positive_label, read_label_list
from .._inputs.arguments import maybe_sparse_column
from .._inputs.containers import as_column
from .._inputs.faults import NUMBERS
from .._inputs.labels import as_label, find, readable_labels
from .._inputs.matching import in_class_order
from .._inputs.numbers import read_numbers
from .._inputs.rows import Rows
from .._metrics import SCORE, VALUE, greater_is_better
from .._regression.request import metric_names
from .._scores.ranking import AREAS

Response = Callable[[str], Any]  # what one of the model's methods gives for the rows


def class_scores(
    metric: str, scores: Any, classes: Any, options: dict[str, Any], margins: bool = False
) -> tuple[Any, dict[str, Any]]:
    """A model's scores and the options, as `metric` takes them.

    `scores` has a column for each of the model's `classes`, or is that of the second of two.
    """
    classes, pos_label = read_label_list(classes), as_label(options.get("pos_label"), "pos_label")
    if hasattr(scores, "columns"):  # a frame's names outrank the order of `classes`
        scores = Rows([in_class_order(read_numbers(scores, "y_pred"), classes)], [NUMBERS]).whole(omit=False)[0].values
    scores = np.asarray(scores)
    options = options | {"labels": classes}
    if pos_label is None and len(classes) > 2:
        return scores, options
    if pos_label is None and metric != "average_precision" and not is_zero_one(classes):
        pos_label = classes[-1]  # the other three are the same for either class
    pos_label = positive_label(pos_label, classes)
    check_pos_label(pos_label, classes)
    column = find(classes, pos_label)
    if column is None:
        raise ValueError(
            f"The model was fitted without any row of pos_label={pos_label!r}, so it gives that class no score."
        )
    if scores.ndim == 1:
        if column == 0:
            scores = -scores if margins else 1 - scores.astype(np.float64)
    else:
        scores = scores[:, column]
    return scores, options | {"pos_label": pos_label}


def _prefers_margins(estimator: Any, is_multiclass: bool) -> bool:
    """Margins rank without the ties of saturated probabilities, but beyond two classes they are a last resort."""
    if not hasattr(estimator, "decision_function") or (is_multiclass and hasattr(estimator, "predict_proba")):
        return False
    if is_multiclass:
        shapes = [value for name, value in estimator.get_params().items() if name.endswith("decision_function_shape")]
        if "ovo" in shapes:
            raise ValueError("The model scores pairs of classes, not classes. Set decision_function_shape='ovr'.")
    return True


def has_several_columns(target: Any) -> bool:
    shape = maybe_sparse_column(target, "y_true").shape
    return len(shape) == 2 and shape[1] > 1


def _label_scores(estimator: Any, response: Response, is_area: bool) -> Any:
    """A multilabel model's column of scores for each label."""
    scores = response("decision_function" if is_area and _prefers_margins(estimator, False) else "predict_proba")
    if not isinstance(scores, list):
        return scores
    # Forests and multi-output wrappers give a table for each label, with a column for each value that it took.
    tables = zip(scores, estimator.classes_, strict=True)
    return np.column_stack([table[:, np.asarray(values) == 1].sum(axis=1) for table, values in tables])


def _classes_of(estimator: Any, y_true: Any) -> Any:
    """An outlier detector has no classes. As in scikit-learn, its higher scores are those of the greater label."""
    if hasattr(estimator, "classes_"):
        return estimator.classes_
    found = distinct_labels(readable_labels(as_column(y_true, "y_true")), omit_missing=True)
    if len(found) > 2:
        raise ValueError(f"{type(estimator).__name__} has no classes_, so it can be scored on only two classes.")
    return found if len(found) == 2 else [-1 if -1 in found.tolist() else 0, 1]


class Scorer:
    """Made by `scorer`."""

    def __init__(self, metrics: str | Iterable[str], options: dict[str, Any]) -> None:
        self._single, self._options = isinstance(metrics, str), options
        self._signs = {name: 1 if greater_is_better(name) else -1 for name in metric_names(metrics)}
        self._requests: dict[str, bool | str | None] = {}
        self._families = families_for(list(self._signs), options)

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> Any:  # noqa: N803
        response = cache(lambda method: getattr(estimator, method)(X))
        families, options = self._families, self._options
        if families.keys() != {VALUE} and options.get("multilabel") is None and has_several_columns(y_true):
            options = options | {"multilabel": True}
            families = families_for(list(self._signs), options)

        values: dict[str, Any] = {}
        for kind, family in families.items():
            if kind != SCORE:
                values |= ranked_values(family, family.rows(y_true, response("predict"), sample_weight))
                continue
            for name in family.names:
                scores, own_options = self._scores(name, estimator, response, y_true, options_for([name], options))
                own = family_for(name, own_options)
                values |= ranked_values(own, own.rows(y_true, scores, sample_weight))
        signed = {name: sign * float(np.mean(values[name])) for name, sign in self._signs.items()}
        return next(iter(signed.values())) if self._single else signed

    @staticmethod
    def _scores(
        name: str, estimator: Any, response: Response, y_true: Any, options: dict[str, Any]
    ) -> tuple[Any, dict[str, Any]]:
        if options.get("multilabel"):
            return _label_scores(estimator, response, name in AREAS), options
        classes = _classes_of(estimator, y_true)
        margins = name in AREAS and _prefers_margins(estimator, len(classes) > 2)
        return class_scores(
            name, response("decision_function" if margins else "predict_proba"), classes, options, margins
        )

    def set_score_request(self, *, sample_weight: bool | str | None) -> "Scorer":
        """Under scikit-learn's metadata routing, say whether to take weights, as for its own scorers."""
        self._requests = {"sample_weight": sample_weight}
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import MetadataRequest

        # From scikit-learn 1.10 on, scorers ask for weights unless this setting or the user says otherwise.
        by_default = get_config().get("enable_metadata_auto_requests") or None
        request = MetadataRequest(owner=repr(self))
        alias = self._requests.get("sample_weight", by_default)
        request.score.add_request(param="sample_weight", alias=alias)
        return request

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this of each scorer in a dict."""
        return True

    def __repr__(self) -> str:
        metrics = next(iter(self._signs)) if self._single else list(self._signs)
        return f"scorer({', '.join([repr(metrics), *(f'{name}={value!r}' for name, value in self._options.items())])})"


def scorer(metrics: str | Iterable[str], **options: Any) -> Scorer:
    """A scorer for scikit-learn's `scoring=`, with the options of `fm.score`.

    Greater is better, so errors are negated. Several names give a dict of scores from one prediction, and several
    outputs are averaged. For metrics of labels and scores, a target with several columns is multilabel.
    """
    return Scorer(metrics, options)
