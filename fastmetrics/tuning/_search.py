"""Grid, random and Bayesian search: Optuna's samplers choose points, and scikit-learn cross-validates them."""

import copy
import numbers
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, Literal, Protocol

import numpy as np

from .._api.json_values import json_value
from .._api.tables import Table, Tabular, frame_of_columns
from .._edges.plots.progress import progress_chart
from .._engine.rules import UnrankableError
from .._errors import UndefinedMetricWarning, import_extra, require, require_whole, warn
from .._metrics.bound import BoundMetric, MetricLike, bound_metrics, one_metric, sign_of
from .._metrics.kinds import SCORES
from .._states.bands import BandFormula
from .._types import Data, FloatArray, IntArray, Keywords, Labels, Numbers
from ._sampling import Point, sample
from ._scorer import Scorer, has_several_columns
from ._space import MOST_POINTS, Dimension, read_space, require_listable, size_of


class _Sampler(Protocol):
    """Any of Optuna's, which need not be installed."""

    def reseed_rng(self) -> None: ...


Method = Literal["grid", "random", "bayes"] | _Sampler


def _as_tried(values: Sequence[object]) -> Sequence[object] | Labels:
    """As objects unless they are of one simple type, or pandas would make NaN and 3.0 of None and 3."""
    if len(set(map(type, values))) == 1 and np.isscalar(values[0]):
        return values
    return np.fromiter(values, object, len(values))


@dataclass(frozen=True, repr=False, eq=False)
class SearchResult(Tabular):
    """`trials` has a column for each parameter, and "score": the mean over the folds, NaN where a trial failed."""

    best_params: Keywords
    best_score: float
    best_estimator: Any
    trials: dict[str, Any]
    metric: str
    method: str
    greater_is_better: bool

    def to_dict(self) -> dict[str, Any]:
        """All but the estimator, as plain data. A parameter's value that JSON cannot hold becomes text."""
        return {
            "best_params": json_value(self.best_params),
            "best_score": self.best_score,
            "trials": json_value(self.trials),
            "metric": self.metric,
            "method": self.method,
            "greater_is_better": self.greater_is_better,
        }

    def to_frame(self) -> Any:
        """`trials` as a pandas DataFrame, with a row for each trial in the order in which they ran."""
        return frame_of_columns({name: _as_tried(values) for name, values in self.trials.items()})

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the best score against the trial with Matplotlib, and return the axes."""
        return progress_chart(self.trials["score"], self.metric, self.greater_is_better, self.method, ax)

    def _layout(self) -> tuple[list[Table], list[str]]:
        note = f"The best of {len(self.trials['score'])} trials of {self.method} search."
        return [[["best", "value"], [self.metric, self.best_score], *self.best_params.items()]], [note]


class _Oracle:
    """Stands in for a model, to find what the actuals alone leave undefined before anything is fitted."""

    def __init__(self, objective: BoundMetric) -> None:
        self._formula = objective.formula()

    def predict(self, y: Data) -> Data:
        return (y,) * self._formula.columns if isinstance(self._formula, BandFormula) else y


class _OracleOfScores:
    """Likewise for a classifier."""

    def __init__(self, y: Data) -> None:
        self.classes_ = () if has_several_columns(y) else np.unique(np.asarray(y))

    def get_params(self) -> Keywords:
        return {}

    def predict_proba(self, y: Numbers) -> FloatArray:
        shape = np.shape(y) if has_several_columns(y) else (len(y), len(self.classes_))
        return np.full(shape, 1 / shape[1])

    decision_function = predict_proba


def _check_actuals(scorer: Callable[..., object], objective: BoundMetric, actual: Data, y: Data) -> None:
    """Those of one fold, or all of `y`."""
    declaration = objective.declaration
    is_of_classes = declaration.kind is SCORES and (
        declaration.takes != "order" or objective.settings["pos_label"] is not None
    )
    if is_of_classes or objective.settings.get("threshold") is not None:
        oracle: object = _OracleOfScores(y)
    else:
        oracle = _Oracle(objective)
    try:
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):  # of the oracle's predictions
            scorer(oracle, actual, actual)
    except UnrankableError as error:
        if error.cause.in_actuals:  # any other cause is the oracle's own
            raise


def _seeded(estimator: Any, seed: int | None) -> Any:
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unset, seed))


def _units_of(per: Data, rows: IntArray) -> Data:
    from sklearn.utils import _safe_indexing

    if isinstance(per, Mapping):
        return {name: _safe_indexing(column, rows) for name, column in per.items()}
    return _safe_indexing(per, rows)


def _budget(dimensions: list[Dimension], method: object, n_trials: int, optuna: ModuleType) -> int:
    """How many distinct points to try."""
    if method == "grid":
        require_listable(dimensions)
        return int(size_of(dimensions))
    if isinstance(method, optuna.samplers.BruteForceSampler):  # it lists the values of each parameter
        for dimension in dimensions:
            require_listable([dimension])
    budget = int(min(n_trials, size_of(dimensions)))
    require(budget <= MOST_POINTS, "n_trials", n_trials, f"at most {MOST_POINTS:,}")
    return budget


def search(
    estimator: Any,
    X: Data,  # noqa: N803
    y: Data,
    space: Mapping[str, object],
    *,
    metric: MetricLike,
    method: Method = "bayes",
    n_trials: int | None = None,
    cv: Any = 5,
    groups: Data = None,
    per: Data = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = False,
    **options: object,
) -> SearchResult:
    """Find the estimator's parameters that are best for a metric, and refit it with them.

    Parameters
    ----------
    space : dict
        For each parameter, a list, a range or an Optuna distribution. A tuple of two numbers is ambiguous.
    metric : a name or a Metric
        The objective, as the mean over fixed folds, in its own sign and direction. The first of equal scores wins.
    method : {"grid", "random", "bayes"} or an Optuna sampler
        "grid" tries every point, in `GridSearchCV`'s order, up to a million. "bayes" is Optuna's TPE.
    n_trials : int, optional
        How many distinct points the other methods try: by default 30, and never more than the sampler can reach.
    cv, groups, n_jobs
        As in `cross_validate`, except that with `groups` a number of folds keeps each group within one fold.
    per : array-like, optional
        As in `fm.score`, with a key for each row of `X`.
    seed : int or None
        Seeds the sampler, and any unset `random_state` of the estimator or the splitter.
    progress : bool
        Print a line for each trial to standard error.
    **options
        The metric's options, as in `fm.score`.
    """
    sign, scorer = sign_of(one_metric(metric)), Scorer(metric, options)
    (objective,) = bound_metrics(metric, options)
    selection = import_extra("sklearn.model_selection", "scikit-learn", "tuning.search")
    optuna = import_extra("optuna", "optuna", "tuning.search")
    from sklearn.base import clone, is_classifier
    from sklearn.utils import _safe_indexing
    from sklearn.utils.parallel import Parallel, delayed

    dimensions = read_space(space, optuna.distributions)
    samplers = {"grid": None, "random": optuna.samplers.RandomSampler, "bayes": optuna.samplers.TPESampler}
    own_sampler = isinstance(method, optuna.samplers.BaseSampler)
    require(own_sampler or method in list(samplers), "method", method, "'grid', 'random', 'bayes' or an Optuna sampler")
    n_trials = 30 if n_trials is None else require_whole("n_trials", n_trials, 1)
    budget = _budget(dimensions, method, n_trials, optuna)

    def params_of(point: Point) -> Keywords:
        return {dimension.name: dimension.value(choice) for dimension, choice in zip(dimensions, point, strict=True)}

    def model_for(point: Point) -> Any:
        return _seeded(clone(estimator).set_params(**clone(params_of(point), safe=False)), seed)

    if groups is not None and (cv is None or isinstance(cv, numbers.Integral)):
        cv = (selection.StratifiedGroupKFold if is_classifier(estimator) else selection.GroupKFold)(cv or 5)
    splitter = copy.copy(selection.check_cv(cv, y, classifier=is_classifier(estimator)))
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = seed
    folds = list(splitter.split(X, y, groups))
    scorers = [scorer if per is None else partial(scorer, per=_units_of(per, test)) for _, test in folds]
    _check_actuals(partial(scorer, per=per), objective, y, y)
    for own, (_, test) in zip(scorers, folds, strict=True):
        _check_actuals(own, objective, _safe_indexing(y, test), y)

    scores: dict[Point, float] = {}
    failures: list[Exception] = []

    def score_of(point: Point) -> float:
        if point not in scores:
            model = model_for(point)  # an unknown parameter is the caller's mistake, not a failed trial
            try:
                by_fold = Parallel(n_jobs)(
                    delayed(selection.cross_val_score)(model, X, y, cv=[fold], scoring=own, error_score="raise")
                    for fold, own in zip(folds, scorers, strict=True)
                )
                scores[point] = sign * float(np.mean(by_fold))
            except Exception as error:  # each library has its own kinds for a point that it cannot fit
                failures.append(error)
                scores[point] = np.nan
            if progress:
                print(
                    f"trial {len(scores)}/{budget}: {objective.name} {scores[point]:.6g} {params_of(point)}",
                    file=sys.stderr,
                )
        return scores[point]

    if method == "grid":
        for point in selection.ParameterGrid({dimension.name: dimension.grid() for dimension in dimensions}):
            score_of(tuple(point[dimension.name] for dimension in dimensions))
    else:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            sampler = method if own_sampler else samplers[method](seed=seed)  # type: ignore[index]
            sample(optuna, sampler, dimensions, budget, score_of, sign)
        finally:
            optuna.logging.set_verbosity(verbosity)

    if len(failures) == len(scores):
        raise failures[0]
    if failures:
        warn(
            f"{len(failures)} of {len(scores)} trials failed, and score NaN. The first error was: {failures[0]}",
            UserWarning,
        )
    points, values = list(scores), np.array(list(scores.values()))
    best = int(np.nanargmax(sign * values))
    trials = {dimension.name: [params_of(point)[dimension.name] for point in points] for dimension in dimensions} | {
        "score": values
    }
    name = type(method).__name__ if own_sampler else method
    return SearchResult(
        params_of(points[best]),
        values.item(best),
        model_for(points[best]).fit(X, y),
        trials,
        objective.name,
        name,  # type: ignore[arg-type]
        sign > 0,
    )
