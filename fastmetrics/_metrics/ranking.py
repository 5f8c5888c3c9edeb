"""Metrics of a list of items in the order of their scores. Ties give the mean over their orders.

An item is relevant if its relevance is above 0.
"""

import math
import sys

import numpy as np

from .._errors import require_whole
from .._kernels.logarithm import log
from .._kernels.ranks import ties
from .._states.protocol import Cause
from .._states.ranked.lists import ListFormula
from .._states.ranked.pairs import ByKey, Pairs
from .._states.ranked.places import Places
from .._states.sums.state import RESCALE
from .._types import FloatArray, Numbers
from .kinds import SCORES
from .registry import declare

_CAUSES = (Cause("no item is relevant", in_actuals=True), RESCALE)
_NO_HITS, _OUT_OF_RANGE = 1, 2
_LEAST_SURE = sys.float_info.min / sys.float_info.epsilon  # of a total that underflow has not spoiled


def _share(totals: FloatArray, ideals: Numbers) -> ByKey:
    codes = np.where(ideals == 0, _NO_HITS, np.where((ideals > _LEAST_SURE) & (ideals < math.inf), 0, _OUT_OF_RANGE))
    return totals / np.where(codes, math.nan, ideals), codes


def _discounted_gain(top: Places, gains: FloatArray) -> FloatArray:
    discounts = math.log(2) / log(np.arange(2.0, top.above.max() + 3))
    return top.summed(np.minimum(gains, sys.float_info.max) * discounts[top.above])


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("ndcg_at_k", "normalized_dcg"))
def ndcg(k: int | None = None) -> ListFormula:
    """The sum over the top k places of relevance / log₂(place + 1), over that of the best order."""
    k = None if k is None else require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        top, ideal = Places(pairs, "values", k), Places(pairs, "actuals", k)
        shares, codes = _share(_discounted_gain(top, top.mean_relevance()), _discounted_gain(ideal, ideal.values))
        return np.minimum(shares, 1), codes

    return ListFormula(statistic, _CAUSES)


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("p@k", "precision@k"))
def precision_at_k(k: int) -> ListFormula:
    """The relevant items among the top k, over k."""
    k = require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        top = Places(pairs, "values", k)
        return top.summed(top.tied_hits / top.tied) / k, np.zeros(pairs.n_keys, np.intp)

    return ListFormula(statistic, ())


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("map", "map_at_k", "map@k", "apk", "mapk"))
def average_precision_at_k(k: int) -> ListFormula:
    """The sum of the precision at each relevant item in the top k, over min(k, the relevant items)."""
    k = require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        top = Places(pairs, "values", k)
        tied, hits = top.tied, top.tied_hits
        # If this place holds a relevant item, each other place of its run holds one with the chance that is left.
        expected = top.hits_above + 1 + top.tied_above * (hits - 1) / np.maximum(tied - 1, 1)
        return _share(top.summed(hits / tied * expected / (top.above + 1)), np.minimum(top.hits_of_lists, k))

    return ListFormula(statistic, _CAUSES)


def _reciprocal_rank(pairs: Pairs) -> ByKey:
    places, by_list = Places(pairs, "values", None), np.zeros(pairs.n_keys)
    hits = places.tied_hits
    first = np.flatnonzero((hits > 0) & (places.hits_above == 0) & (places.tied_above == 0))
    expected = np.empty(len(first))
    ties.reciprocal_ranks.call(places.above[first], places.tied[first], hits[first], expected)
    by_list[places.lists[first]] = expected
    return _share(by_list, np.minimum(places.hits_of_lists, 1))


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("mean_reciprocal_rank", "reciprocal_rank"))
def mrr() -> ListFormula:
    """1 / the place of the first relevant item."""
    return ListFormula(_reciprocal_rank, _CAUSES)
