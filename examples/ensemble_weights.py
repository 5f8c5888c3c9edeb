"""A custom tuner: search for an ensemble's weights in a compiled loop that calls fastmetrics."""

import numba
import numpy as np

import fastmetrics as fm


@numba.njit
def best_weights(y, predictions, steps, rng):
    """Move a random share of the weight to a random model, and keep the move if the error falls."""
    weights = np.full(len(predictions), 1 / len(predictions))
    blend = predictions.sum(axis=0) / len(predictions)
    best = fm.mean_absolute_error(y, blend)
    for _ in range(steps):
        model, share = rng.integers(0, len(predictions)), rng.random() ** 4
        moved = (1 - share) * blend + share * predictions[model]
        error = fm.mean_absolute_error(y, moved)
        if error < best:
            best, blend, weights = error, moved, (1 - share) * weights
            weights[model] += share
    return weights, best


rng = np.random.default_rng(0)
y = rng.normal(size=5000)
predictions = np.array([y + rng.normal(0, noise, y.size) for noise in (0.3, 0.4, 0.6, 1.5)])
weights, error = best_weights(y, predictions, 20_000, rng)
print("MAE of each model:", fm.score_many(y, predictions, "mae").round(4))
print(f"MAE of the blend:  {error:.4f}, with weights {weights.round(3)}")
