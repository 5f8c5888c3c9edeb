"""Any metric as a tuner's objective. scikit-learn, Optuna and the boosters are imported only on use."""

from ._boosters import lightgbm_metric, xgboost_metric
from ._scorer import scorer
from ._search import SearchResult, search

__all__ = ["SearchResult", "lightgbm_metric", "scorer", "search", "xgboost_metric"]
