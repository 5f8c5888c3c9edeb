"""The scores that are a ratio of one class's counts. The same source runs compiled and on NumPy arrays."""

from ..lowlevel.compile import kernel

PRECISION, RECALL, SPECIFICITY, NPV, FPR, FNR, JACCARD, FBETA = range(8)
HEAVIEST = 1e200  # the most that weights may add up to, so that no formula overflows
LIFT = 2.0**60  # keeps products with the least weights from underflowing, and changes no other result


@kernel
def ratio_terms(ratio: int, beta: float, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
    """The numerator and denominator."""
    if ratio == PRECISION:
        return tp, tp + fp
    if ratio == RECALL:
        return tp, tp + fn
    if ratio == SPECIFICITY:
        return tn, tn + fp
    if ratio == NPV:
        return tn, tn + fn
    if ratio == FPR:
        return fp, fp + tn
    if ratio == FNR:
        return fn, fn + tp
    if ratio == JACCARD:
        return tp, tp + fn + fp
    if beta > 1e30:
        return tp, tp + fn
    hits = (1 + beta * beta) * LIFT * tp
    return hits, hits + beta * beta * LIFT * fn + LIFT * fp
