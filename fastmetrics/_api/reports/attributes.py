"""The attributes of the reports of labels, for type checkers. At run time they are looked up by name."""

from typing import Generic, TypeVar

from ..._types import FloatArray

Value = TypeVar("Value", float, FloatArray)


class RatiosAndCounts(Generic[Value]):
    precision: Value
    recall: Value
    specificity: Value
    npv: Value
    fpr: Value
    fnr: Value
    jaccard: Value
    f05: Value
    f1: Value
    f2: Value
    youden: Value
    lr_positive: Value
    lr_negative: Value
    selection_rate: Value
    tp: Value
    fp: Value
    fn: Value
    tn: Value
    support: Value


class EveryScore(RatiosAndCounts[Value]):
    accuracy: Value
    balanced_accuracy: Value
    mcc: Value
    kappa: Value
    linear_kappa: Value
    quadratic_kappa: Value
    precision_macro: Value
    recall_macro: Value
    specificity_macro: Value
    npv_macro: Value
    fpr_macro: Value
    fnr_macro: Value
    jaccard_macro: Value
    f05_macro: Value
    f1_macro: Value
    f2_macro: Value
    youden_macro: Value
    lr_positive_macro: Value
    lr_negative_macro: Value
    selection_rate_macro: Value
    precision_micro: Value
    recall_micro: Value
    specificity_micro: Value
    npv_micro: Value
    fpr_micro: Value
    fnr_micro: Value
    jaccard_micro: Value
    f05_micro: Value
    f1_micro: Value
    f2_micro: Value
    youden_micro: Value
    lr_positive_micro: Value
    lr_negative_micro: Value
    selection_rate_micro: Value
    precision_weighted: Value
    recall_weighted: Value
    specificity_weighted: Value
    npv_weighted: Value
    fpr_weighted: Value
    fnr_weighted: Value
    jaccard_weighted: Value
    f05_weighted: Value
    f1_weighted: Value
    f2_weighted: Value
    youden_weighted: Value
    lr_positive_weighted: Value
    lr_negative_weighted: Value
    selection_rate_weighted: Value
