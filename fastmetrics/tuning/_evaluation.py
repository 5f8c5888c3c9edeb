"""What a booster hands to a metric, and what it means. No predicted value is read to find that out."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from types import FrameType
from typing import Any

import numpy as np

from .._types import Data, Labels, Numbers


class Output(Enum):
    """What a booster's predictions are. Each value reads well in a message."""

    PROBABILITIES = "probabilities"
    ONE_AGAINST_REST = "probabilities of each class against the rest"
    MARGINS = "margins"
    LABELS = "labels"
    DECISIONS = "decisions of 0 or 1"
    VALUES = "values"
    UNKNOWN = "of an unknown kind"


@dataclass(frozen=True)
class Evaluation:
    """One round's predictions for one data set, with what the booster says about them."""

    actual: Labels
    predicted: Numbers
    weights: Numbers | None
    output: Output = Output.UNKNOWN
    classes: Labels | None = None  # an estimator's own, which `actual` then holds
    training_labels: Labels | None = None
    positive_above_zero: bool = False  # how LightGBM's binary objective reads labels
    query_sizes: Numbers | None = None  # of a ranking, whose queries are runs of rows
    logged_names: tuple[str, ...] = ()  # of the metrics that ran before this one


@dataclass
class _Caller:
    """The local variables of the library's running functions."""

    evaluating: dict[str, Any]
    is_wrapped: bool  # whether a user's function stands between the library and the metric
    outer: list[dict[str, Any]] = field(default_factory=list)

    def variable(self, name: str) -> Any:
        return next((variables[name] for variables in self.outer if name in variables), None)

    def estimator(self) -> Any:
        objects = (variables.get("self") for variables in self.outer)
        # Ask the type, since a cross-validation's booster claims to have every attribute.
        return next((found for found in objects if hasattr(type(found), "fit")), None)


def _package_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "").partition(".")[0]


def _find_caller(library: str, function: str) -> _Caller | None:
    """Neither library passes its booster to a metric, so look up the stack for the `function` that evaluates."""
    frame: FrameType | None = sys._getframe()
    is_wrapped = False
    while frame and (_package_of(frame), frame.f_code.co_name) != (library, function):
        is_wrapped = is_wrapped or _package_of(frame) not in (library, "fastmetrics")
        frame = frame.f_back
    if frame is None:
        return None
    caller = _Caller(frame.f_locals, is_wrapped)
    frame = frame.f_back
    while frame and _package_of(frame) == library:
        caller.outer.append(frame.f_locals)
        frame = frame.f_back
    return caller


def _was_altered(given: Evaluation, caller: _Caller, predict: Callable[[], Numbers]) -> bool:
    """A user's wrapper may pass on something else, such as a sigmoid of margins, which the booster cannot explain."""
    return caller.is_wrapped and not np.array_equal(given.predicted, predict(), equal_nan=True)


def is_dataset(argument: object) -> bool:
    return hasattr(argument, "get_label")


def read_arguments(first: Data, second: Any, weights: Any) -> Evaluation:
    """A library's `train` passes (predictions, dataset), and its estimators (y_true, predictions, weights)."""
    if is_dataset(second):
        actual, predicted, weights = second.get_label(), first, second.get_weight()
    else:
        actual, predicted = first, second
    actual, predicted = np.asarray(actual), np.asarray(predicted)
    if predicted.ndim == 2 and predicted.shape[1] == 1:
        predicted = predicted[:, 0]
    if actual.size == predicted.size:  # XGBoost flattens the labels of several outputs
        actual = actual.reshape(predicted.shape)
    has_weights = weights is not None and len(weights) > 0
    given = Evaluation(actual, predicted, np.asarray(weights) if has_weights else None)
    return _with_queries(given, second) if hasattr(second, "get_group") else given


def _with_queries(given: Evaluation, dataset: Any) -> Evaluation:
    sizes = dataset.get_group()
    return given if sizes is None or not len(sizes) else replace(given, query_sizes=np.asarray(sizes, np.intp))


def _custom_output(estimator: object, wants_values: bool) -> Output:
    """A custom objective has no link: its raw scores are a regressor's values, or a classifier's margins."""
    if estimator is None:
        return Output.VALUES if wants_values else Output.MARGINS
    return Output.MARGINS if hasattr(estimator, "predict_proba") else Output.VALUES


_LIGHTGBM_OBJECTIVE_KEYS = ("objective", "objective_type", "app", "application", "loss")
_LIGHTGBM_CUSTOM = ("custom", "none", "null", "na")
_LIGHTGBM_OUTPUTS = {
    **dict.fromkeys(("binary", "multiclass", "softmax", "cross_entropy", "xentropy"), Output.PROBABILITIES),
    **dict.fromkeys(("multiclassova", "multiclass_ova", "ova", "ovr"), Output.ONE_AGAINST_REST),
}


def _lightgbm_predictions(booster: Any, data_set: int) -> Numbers:
    """Predict anew, since a wrapper may have changed the buffer that LightGBM lent it. That change is kept."""
    buffer = booster._Booster__inner_predict(data_idx=data_set)
    as_left = buffer.copy()
    booster._Booster__is_predicted_cur_iter[data_set] = False
    predictions = booster._Booster__inner_predict(data_idx=data_set).copy()
    buffer[...] = as_left
    return predictions


def ask_lightgbm(given: Evaluation, wants_values: bool) -> Evaluation:
    """Add what the calling LightGBM booster knows, if there is one."""
    caller = _find_caller("lightgbm", "__inner_eval")
    if caller is None:
        return given
    booster, estimator = caller.evaluating["self"], caller.estimator()
    given = _with_queries(given, caller.evaluating["cur_data"])
    given = replace(given, logged_names=tuple(result[1] for result in caller.evaluating["ret"]))
    if _was_altered(given, caller, lambda: _lightgbm_predictions(booster, caller.evaluating["data_idx"])):
        return given

    objectives = (booster.params[key] for key in _LIGHTGBM_OBJECTIVE_KEYS if booster.params.get(key))
    objective = next(objectives, "regression").strip().lower()
    if objective in _LIGHTGBM_CUSTOM:
        output = _custom_output(estimator, wants_values)
    else:
        output = _LIGHTGBM_OUTPUTS.get(objective, Output.VALUES)

    if hasattr(estimator, "predict_proba"):
        classes = estimator._classes  # `classes_` raises until the fit is over
        actual = _own_labels(given.actual, classes, from_eval_y=caller.variable("eval_y") is not None)
        return replace(given, output=output, actual=actual, classes=classes)
    training_labels = np.asarray(booster.train_set.get_label())
    return replace(given, output=output, training_labels=training_labels, positive_above_zero=objective == "binary")


def _own_labels(actual: Labels, classes: Labels, from_eval_y: bool) -> Labels:
    """`LGBMClassifier` turns the labels of `eval_set` into class numbers, but passes `eval_y` on as it is."""
    found = set(np.unique(actual).tolist())
    if from_eval_y and found <= set(classes.tolist()):
        return actual
    if found <= set(range(len(classes))):
        return classes[actual.astype(np.intp)]
    raise ValueError(
        f"eval_y holds the labels {sorted(found)}, but the model is fitted on {classes.tolist()}. "
        "Give both the same labels."
    )


_XGBOOST_OUTPUTS = {
    **dict.fromkeys(("binary:logistic", "reg:logistic", "multi:softprob"), Output.PROBABILITIES),
    "binary:logitraw": Output.MARGINS,
    "binary:hinge": Output.DECISIONS,
    "multi:softmax": Output.LABELS,
}


def ask_xgboost(given: Evaluation, wants_values: bool) -> Evaluation:
    """Add what the calling XGBoost booster knows, if there is one."""
    caller = _find_caller("xgboost", "eval_set")
    if caller is None:
        return given
    booster, dataset, is_raw = (caller.evaluating[name] for name in ("self", "dmat", "output_margin"))
    given = _with_queries(given, dataset)
    if _was_altered(given, caller, lambda: booster.predict(dataset, output_margin=is_raw)):
        return given

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    output = _XGBOOST_OUTPUTS.get(objective, Output.VALUES)
    if is_raw and wants_values:  # as XGBoost's own metrics do, score what the objective's link makes of them
        given = replace(given, predicted=booster.predict(dataset))
    elif is_raw and objective in _XGBOOST_OUTPUTS:
        output = Output.MARGINS
    elif callable(caller.variable("obj")):
        output = _custom_output(caller.estimator(), wants_values)

    sizes = given.query_sizes
    if given.weights is not None and sizes is not None and len(given.weights) == len(sizes):  # a weight for each query
        given = replace(given, weights=np.repeat(given.weights, sizes))
    training_set = caller.variable("dtrain")
    return replace(given, output=output, training_labels=None if training_set is None else training_set.get_label())
