"""Metrics as scikit-learn scorers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._by_name.families import families_for, family_for, options_for
from .._by_name.ranking import ranked_values
from .._classification.options import check_pos_label, is_zero_one, positive_label, read_label_list
from .._inputs.labels import as_label, find
from .._metrics import SCORE, greater_is_better
from .._regression.request import metric_names
from .._scores.ranking import AREAS


def class_scores(
    metric: str, scores: Any, classes: Any, options: dict[str, Any], margins: bool = False
) -> tuple[Any, dict[str, Any]]:
    """A model's scores and the options, as `metric` takes them.

    `scores` has a column for each of the model's `classes`, or is that of the second of two.
    """
    classes, scores, pos_label = (
        read_label_list(classes),
        np.asarray(scores),
        as_label(options.get("pos_label"), "pos_label"),
    )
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
        return scores if column else -scores if margins else 1 - scores.astype(np.float64), options | {
            "pos_label": pos_label
        }
    return scores[:, column], options | {"pos_label": pos_label}


def _prefers_margins(estimator: Any) -> bool:
    """Margins rank without the ties of saturated probabilities, but beyond two classes they are a last resort."""
    if not hasattr(estimator, "decision_function") or (
        len(estimator.classes_) > 2 and hasattr(estimator, "predict_proba")
    ):
        return False
    shapes = (
        [value for name, value in estimator.get_params().items() if name.endswith("decision_function_shape")]
        if len(estimator.classes_) > 2
        else []
    )
    if "ovo" in shapes:
        raise ValueError("The model scores pairs of classes, not classes. Set decision_function_shape='ovr'.")
    return True


class Scorer:
    """Made by `scorer`."""

    def __init__(self, metrics: str | Iterable[str], options: dict[str, Any]) -> None:
        self._single, self._options = isinstance(metrics, str), options
        self._signs = {name: 1 if greater_is_better(name) else -1 for name in metric_names(metrics)}
        self._weight_request: bool | str | None = None
        self._families = families_for(list(self._signs), options)

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> Any:  # noqa: N803
        responses: dict[str, Any] = {}

        def response(method: str) -> Any:
            if method not in responses:
                responses[method] = getattr(estimator, method)(X)
            return responses[method]

        values: dict[str, Any] = {}
        for kind, family in self._families.items():
            if kind != SCORE:
                values |= ranked_values(family, family.rows(y_true, response("predict"), sample_weight))
                continue
            for name in family.names:
                margins = name in AREAS and _prefers_margins(estimator)
                given = response("decision_function" if margins else "predict_proba")
                scores, options = class_scores(
                    name, given, estimator.classes_, options_for([name], self._options), margins
                )
                own = family_for(name, options)
                values |= ranked_values(own, own.rows(y_true, scores, sample_weight))
        signed = {name: sign * float(np.mean(values[name])) for name, sign in self._signs.items()}
        return next(iter(signed.values())) if self._single else signed

    def set_score_request(self, *, sample_weight: bool | str | None) -> "Scorer":
        """Under scikit-learn's metadata routing, say whether to take weights, as for its own scorers."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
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
    outputs are averaged.
    """
    return Scorer(metrics, options)
