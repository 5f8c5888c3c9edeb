"""What the two files of tests against published answers share."""

import numpy as np

import fastmetrics as fm


def assert_published(value, published):
    """A string is a rounded figure, good to half its last digit. A number was published in full."""
    if isinstance(published, list):
        for pair in zip(value, published, strict=True):
            assert_published(*pair)
    elif isinstance(published, str):
        decimals = len(published.partition(".")[2])
        np.testing.assert_allclose(value, float(published), rtol=0, atol=0.5000001 * 10**-decimals)
    else:
        np.testing.assert_allclose(value, published, rtol=1e-12)


def label_values(y, p, labels, w=None):
    """Our scores under the names that the publishers use. The first label is the positive one."""
    c = fm.classification(y, p, labels=labels, pos_label=labels[0], sample_weight=w)
    each, ordinal = c.per_class, [np.array([labels.index(label) for label in side]) for side in (y, p)]
    class_accuracy = (each.tp + each.tn) / c.n
    values = c.to_dict() | {f"{name}_per_class": value for name, value in each.to_dict().items()}
    values |= {name.replace("f05", "f0_5"): value for name, value in values.items()}
    values |= {
        f"kappa_{way}": fm.cohen_kappa_score(*ordinal, weights=way, sample_weight=w) for way in ("linear", "quadratic")
    }
    return values | {
        "class_accuracy_per_class": class_accuracy,
        "class_accuracy_macro": class_accuracy.mean(),
        "balanced_accuracy_macro": (c.macro.recall + c.macro.specificity) / 2,
        "youden_j": c.recall + c.specificity - 1,
        "detection_prevalence": (c.tp + c.fp) / c.n,
    }
