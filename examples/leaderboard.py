"""Rank several sales forecasts, with intervals, paired differences from the best, and a table by store."""

import numpy as np

import fastmetrics as fm

rng = np.random.default_rng(0)
store = np.repeat([f"store {number:02}" for number in range(40)], 365)
level = np.repeat(rng.lognormal(4, 0.5, 40), 365)
season = 1 + 0.3 * np.sin(np.tile(np.arange(365), 40) * 2 * np.pi / 7)
sales = rng.poisson(level * season)
models = {
    "store mean": level,
    "seasonal": level * season * np.repeat(rng.lognormal(0, 0.05, 40), 365),
    "boosted": level * season * rng.lognormal(0, 0.05, sales.size),
    "last week": rng.poisson(level * season),
}

scores = fm.score_many(sales, models, "rmse")
ranked = sorted(scores, key=scores.get, reverse=fm.greater_is_better("rmse"))
print(f"{'model':<12}{'rmse':>7}{'95% interval':>18}{'minus the best':>17}{'95% interval':>18}")
for name in ranked:
    # A store's days are not independent, so whole stores are resampled.
    alone = fm.bootstrap(sales, models[name], "rmse", groups=store)
    gap = fm.bootstrap(sales, models[name], "rmse", groups=store, baseline=models[ranked[0]])
    verdict = "the best" if name == ranked[0] else "worse" if gap.low > 0 else "not clearly worse"
    print(
        f"{name:<12}{alone.estimate:7.2f}{alone.low:9.2f} to{alone.high:6.2f}"
        f"{gap.estimate:17.2f}{gap.low:9.2f} to{gap.high:6.2f}  {verdict}"
    )

tables = {name: fm.score_groups(sales, models[name], store, ["wape"]) for name in ranked}
print(f"\n{'wape':<10}", *(f"{name:>11}" for name in ranked))
for row, key in enumerate(tables[ranked[0]]["group"][:8]):
    print(f"{key:<10}", *(f"{table['wape'][row]:11.3f}" for table in tables.values()))
