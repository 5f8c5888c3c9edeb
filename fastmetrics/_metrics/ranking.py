"""Metrics of a list of items in the order of their scores. Ties give the mean over their orders.

An item is relevant if its relevance is above 0.
"""

import math
import sys

import numpy as np

from .._errors import require_whole
from .._kernels.logarithm import log
from .._states.protocol import Cause
from .._states.ranked.lists import ListFormula
from .._states.ranked.pairs import ByKey, Pairs
from .._states.ranked.places import Items
from .._states.sums.state import RESCALE
from .._states.sums.totals import exact_sums_by_key
from .._types import FloatArray, Numbers
from .kinds import SCORES
from .registry import declare

_CAUSES = (Cause("no item is relevant", in_actuals=True), RESCALE)
_NO_HITS, _OUT_OF_RANGE = 1, 2
_LEAST_SURE = sys.float_info.min / sys.float_info.epsilon  # of a total that underflow has not spoiled


def _share(totals: FloatArray, ideals: Numbers) -> ByKey:
    is_in_range = (ideals > _LEAST_SURE) & (ideals < math.inf) & (totals < math.inf)
    codes = np.where(ideals == 0, _NO_HITS, np.where(is_in_range, 0, _OUT_OF_RANGE))
    return totals / np.where(codes, math.nan, ideals), codes


def _discounted_gain(pairs: Pairs, side: str, k: int | None) -> FloatArray:
    items = Items.of(pairs, side)
    top, _ = items.top(k)
    gains = items.values[top.first] if side == "actuals" else items.mean_relevances(top)
    overflows, gains = top.lists[np.isinf(gains)], np.minimum(gains, sys.float_info.max)
    discounts = math.log(2) / log(np.arange(2.0, top.above.max() + 3))
    totals = exact_sums_by_key(gains * discounts[top.above], top.lists, pairs.n_keys)
    totals[overflows] = math.inf
    return totals


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("ndcg_at_k", "normalized_dcg"))
def ndcg(k: int | None = None) -> ListFormula:
    """The sum over the top k places of relevance / log₂(place + 1), over that of the best order."""
    k = None if k is None else require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        ideal, found = pairs.of_both_sides(lambda side: _discounted_gain(pairs, side, k))
        shares, codes = _share(found, ideal)
        return np.minimum(shares, 1), codes

    return ListFormula(statistic, _CAUSES)


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("p@k", "precision@k"))
def precision_at_k(k: int) -> ListFormula:
    """The relevant items among the top k, over k."""
    k = require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        top, _ = Items.of(pairs, "values").top(k)
        return exact_sums_by_key(top.tied_hits / top.tied, top.lists, pairs.n_keys) / k, np.zeros(pairs.n_keys, np.intp)

    return ListFormula(statistic, ())


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("map", "map_at_k", "map@k", "apk", "mapk"))
def average_precision_at_k(k: int) -> ListFormula:
    """The sum of the precision at each relevant item in the top k, over min(k, the relevant items)."""
    k = require_whole("k", k, 1)

    def statistic(pairs: Pairs) -> ByKey:
        top, all_hits = Items.of(pairs, "values").top(k)
        tied, hits = top.tied, top.tied_hits
        # If this place holds a relevant item, each other place of its run holds one with the chance that is left.
        expected = top.hits_above + 1 + top.tied_above * (hits - 1) / np.maximum(tied - 1, 1)
        totals = exact_sums_by_key(hits / tied * expected / (top.above + 1), top.lists, pairs.n_keys)
        return _share(totals, np.minimum(all_hits, k))

    return ListFormula(statistic, _CAUSES)


def _reciprocal_rank(pairs: Pairs) -> ByKey:
    expected = Items.of(pairs, "values").reciprocal_ranks()
    return _share(expected, np.sign(expected))


@declare(SCORES, "greater", takes="order", needs_positive=True, other_names=("mean_reciprocal_rank", "reciprocal_rank"))
def mrr() -> ListFormula:
    """1 / the place of the first relevant item."""
    return ListFormula(_reciprocal_rank, _CAUSES)
