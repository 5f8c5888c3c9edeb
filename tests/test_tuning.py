import pickle
import sys

import lightgbm as lgb
import numpy as np
import optuna
import pytest
import sklearn
import xgboost as xgb
from sklearn import metrics as sk
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import assert_same

import fastmetrics as fm
from fastmetrics import tuning

X, Y = make_classification(300, 6, flip_y=0.1, random_state=0)
NAMED = np.array(["b", "g"])[Y]
X3, Y3 = make_classification(300, 6, n_informative=4, n_classes=3, random_state=0)
XR, YR = make_regression(300, 5, noise=20, random_state=0)
SPACE = {"max_leaf_nodes": range(2, 8), "min_samples_leaf": [1, 5, 20]}


class NeverFitted(DecisionTreeClassifier):
    def fit(self, *_):
        raise AssertionError("fitting started")


@pytest.mark.parametrize(
    ("metric", "options", "theirs", "data"),
    [
        ("f1", {"pos_label": "b"}, sk.make_scorer(sk.f1_score, pos_label="b"), (X, NAMED)),
        (
            "average_precision",
            {"pos_label": "b"},
            sk.make_scorer(sk.average_precision_score, response_method="predict_proba", pos_label="b"),
            (X, NAMED),
        ),
        ("roc_auc", {}, "roc_auc", (X, NAMED)),
        ("log_loss", {"pos_label": "b"}, "neg_log_loss", (X, NAMED)),
        ("brier", {}, "neg_brier_score", (X, Y)),
        ("log_loss", {}, "neg_log_loss", (X3, Y3)),
        ("roc_auc", {}, "roc_auc_ovr", (X3, Y3)),
        ("f1_macro", {}, "f1_macro", (X3, Y3)),
    ],
)
def test_scorers_match_scikit_learns(metric, options, theirs, data):
    ours = pickle.loads(pickle.dumps(tuning.scorer(metric, **options)))
    np.testing.assert_allclose(
        *(
            cross_val_score(LogisticRegression(), *data, scoring=scoring, error_score="raise")
            for scoring in (ours, theirs)
        )
    )


def test_several_metrics_from_one_prediction():
    calls = []

    class Counted(Ridge):
        def predict(self, features):
            calls.append(1)
            return super().predict(features)

    found = cross_validate(Counted(), XR, YR, scoring=tuning.scorer(["mae", "rmse", "r2"]), cv=3)
    assert len(calls) == 3
    np.testing.assert_allclose(
        found["test_mae"], cross_val_score(Ridge(), XR, YR, scoring="neg_mean_absolute_error", cv=3)
    )
    assert (found["test_r2"] > 0).all()


def test_a_scorer_takes_weights_in_other_processes():
    w = np.random.default_rng(0).random(300)
    searches = [
        GridSearchCV(Ridge(), {"alpha": [1, 99]}, scoring=s, n_jobs=2).fit(XR, YR, sample_weight=w)
        for s in (tuning.scorer("mse"), "neg_mean_squared_error")
    ]
    assert searches[0].best_score_ == pytest.approx(searches[1].best_score_)


def test_grid_search_matches_scikit_learns():
    tree = DecisionTreeClassifier(random_state=0)
    theirs = GridSearchCV(tree, SPACE, scoring=sk.make_scorer(sk.f1_score, pos_label="b")).fit(X, NAMED)
    found = tuning.search(tree, X, NAMED, SPACE, metric="f1", pos_label="b", method="grid")
    assert (found.best_params, found.best_score) == (theirs.best_params_, theirs.best_score_)
    assert_same(found.trials["score"], theirs.cv_results_["mean_test_score"])
    assert_same(found.best_estimator.predict(X), theirs.predict(X))


@pytest.mark.parametrize("method", ["random", "bayes"])
def test_samplers_repeat_by_seed_and_never_repeat_a_point(method, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    tree, cv = DecisionTreeRegressor(max_features=2), KFold(3, shuffle=True)
    first, again, other = (
        tuning.search(tree, XR, YR, SPACE, metric="rmse", method=method, n_trials=99, cv=cv, seed=seed)
        for seed in (1, 1, 2)
    )
    assert_same(again.trials, first.trials)
    assert other.best_score != first.best_score == first.trials["score"].min() > 0
    assert (
        len(set(zip(first.trials["max_leaf_nodes"], first.trials["min_samples_leaf"], strict=True)))
        == len(first.trials["score"])
        == 18
    )
    assert tree.random_state is cv.random_state is None


def test_distributions_objects_groups_and_own_samplers(capsys):
    space = {
        "ridge__alpha": optuna.distributions.FloatDistribution(0.1, 100, log=True),
        "standardscaler": [StandardScaler(), MinMaxScaler(), None],
    }
    model, sampler = make_pipeline(StandardScaler(), Ridge()), optuna.samplers.RandomSampler(0)
    found = tuning.search(
        model, XR, YR, space, metric="r2", method=sampler, n_trials=4, groups=np.arange(300) % 7, progress=True
    )
    assert found.best_score == found.trials["score"].max()
    assert capsys.readouterr().err.count("trial") == 4
    assert "ridge__alpha" in str(found)


def test_a_failed_trial_does_not_win():
    with pytest.warns(UserWarning, match="1 of 2 trials failed"):
        found = tuning.search(Ridge(), XR, YR, {"alpha": [-1, 1]}, metric="mae", method="grid")
    assert found.best_params == {"alpha": 1}


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (SPACE, {"metric": "f11"}, "Did you mean 'f1'"),
        (SPACE, {"metric": "mean_residual"}, "no direction"),
        (SPACE, {"metric": "mape"}, "zero_actual"),
        (SPACE, {"pos_label": "b"}, "pos_label"),
        (SPACE, {"method": "bayesian"}, "method"),
        (SPACE, {"n_trials": 0}, "n_trials"),
        ({}, {}, "empty"),
        ({"max_depth": []}, {}, "empty"),
        ({"max_dept": [1]}, {}, "max_dept"),
        ({"ccp_alpha": optuna.distributions.FloatDistribution(0, 1)}, {"method": "grid"}, "continuous"),
    ],
)
def test_bad_searches_fail_before_fitting(space, options, message):
    with pytest.raises(ValueError, match=message):
        tuning.search(NeverFitted(), X, Y, space, **{"metric": "f1"} | options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(ImportError, match="pip install optuna"):
        tuning.search(NeverFitted(), X, Y, SPACE, metric="f1")


BOOSTED = [
    ("r2", XR, YR),
    ("mape_percent", XR, YR + 1000),
    ("f1", X, Y),
    ("precision", X, Y),
    ("log_loss", X, Y),
    ("f1_macro", X3, Y3),
    ("roc_auc", X3, Y3),
]
WEIGHTS = np.random.default_rng(0).integers(1, 5, 100).astype(float)


def expected_value(metric, y, predictions):
    if metric.startswith(("f1", "precision")):
        predictions = predictions.argmax(axis=1) if predictions.ndim > 1 else predictions > 0.5
    return fm.score(y[200:], predictions, metric, sample_weight=WEIGHTS)


def check_history(metric, history, best, y, predictions):
    assert best == (np.argmax if fm.greater_is_better(metric) else np.argmin)(history) < len(history) - 1
    assert history[best] == pytest.approx(expected_value(metric, y, predictions), abs=1e-5)


@pytest.mark.filterwarnings("ignore::fastmetrics.UndefinedMetricWarning")
@pytest.mark.parametrize(("metric", "features", "y"), BOOSTED)
def test_lightgbm_stops_early_the_right_way(metric, features, y):
    classes, log = len(set(y)), {}
    objective = {2: {"objective": "binary"}, 3: {"objective": "multiclass", "num_class": 3}}.get(classes, {})
    model = lgb.train(
        {"metric": "None", "verbose": -1, "num_threads": 1, **objective},
        lgb.Dataset(features[:200], y[:200]),
        900,
        valid_sets=[lgb.Dataset(features[200:], y[200:], weight=WEIGHTS)],
        feval=tuning.lightgbm_metric(metric),
        callbacks=[lgb.early_stopping(5, verbose=False), lgb.record_evaluation(log)],
    )
    check_history(metric, log["valid_0"][metric], model.best_iteration - 1, y, model.predict(features[200:]))


@pytest.mark.parametrize(("metric", "features", "y"), BOOSTED)
def test_xgboost_stops_early_the_right_way(metric, features, y):
    classes, log, valid = len(set(y)), {}, xgb.DMatrix(features[200:], y[200:], weight=WEIGHTS)
    objective = {2: {"objective": "binary:logistic"}, 3: {"objective": "multi:softprob", "num_class": 3}}.get(
        classes, {}
    )
    model = xgb.train(
        {"nthread": 1, **objective},
        xgb.DMatrix(features[:200], y[:200]),
        900,
        evals=[(valid, "valid")],
        custom_metric=tuning.xgboost_metric(metric),
        early_stopping_rounds=5,
        evals_result=log,
        verbose_eval=False,
    )
    history = np.array([*log["valid"].values()][-1]) * (-1 if fm.greater_is_better(metric) else 1)
    check_history(
        metric, history, model.best_iteration, y, model.predict(valid, iteration_range=(0, model.best_iteration + 1))
    )


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_the_boosters_estimators():
    data = {"X": X[:200], "y": Y[:200], "eval_set": [(X[200:], Y[200:])]}
    ours = xgb.XGBClassifier(eval_metric=tuning.xgboost_metric("f1"), early_stopping_rounds=5, n_jobs=1)
    ours.fit(**data, sample_weight_eval_set=[WEIGHTS], verbose=False)
    assert -ours.best_score == pytest.approx(expected_value("f1", Y, ours.predict(X[200:])), abs=1e-6)
    other = lgb.LGBMClassifier(verbose=-1, n_jobs=1).fit(
        **data, eval_sample_weight=[WEIGHTS], eval_metric=tuning.lightgbm_metric("f1")
    )
    assert other.evals_result_["valid_0"]["f1"][-1] == expected_value("f1", Y, other.booster_.predict(X[200:]))


def test_raw_margins_need_a_threshold():
    with pytest.raises(ValueError, match="threshold=0"):
        tuning.lightgbm_metric("f1")([0, 1], np.array([-1.5, 0.2]))
    assert tuning.lightgbm_metric("f1", threshold=0)([0, 1], np.array([-1.5, 0.2])) == ("f1", 1, True)


def test_booster_labels_of_minus_one():
    assert tuning.lightgbm_metric("accuracy")([-1, 1], np.array([0.2, 0.7]))[1] == 1
    assert tuning.lightgbm_metric("roc_auc")([-1, 1], np.array([0.2, 0.7]))[1] == 1


def test_scorers_refuse_scores_of_other_classes():
    with pytest.raises(ValueError, match=r"y_true holds \[2\]"):
        tuning.scorer("log_loss")(LogisticRegression().fit(X3[Y3 < 2], Y3[Y3 < 2]), X3, Y3)
    with pytest.raises(ValueError, match="pairs of classes"):
        tuning.scorer("roc_auc")(SVC(decision_function_shape="ovo").fit(X3, Y3), X3, Y3)


def test_weights_reach_scorers_in_a_dict_and_by_routing():
    w = np.random.default_rng(0).random(300)
    scoring = {"ours": tuning.scorer("mae"), "theirs": "neg_mean_absolute_error"}
    found = GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scoring, refit=False).fit(XR, YR, sample_weight=w).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])
    with sklearn.config_context(enable_metadata_routing=True):
        model, params = Ridge().set_fit_request(sample_weight=True), {"sample_weight": w}
        with pytest.raises(ValueError, match="sample_weight"):
            cross_val_score(model, XR, YR, scoring=tuning.scorer("mae"), params=params)
        routed = cross_val_score(
            model, XR, YR, scoring=tuning.scorer("mae").set_score_request(sample_weight=True), params=params
        )
    assert routed.mean() == pytest.approx(found["mean_test_theirs"][0])


def test_choices_that_optuna_cannot_tell_apart():
    space = {
        "max_features": optuna.distributions.CategoricalDistribution([1, 1.0]),
        "class_weight": [None, {0: 1, 1: 2}],
    }
    assert len(tuning.search(DecisionTreeClassifier(), X, Y, space, metric="f1", method="grid").trials["score"]) == 4
