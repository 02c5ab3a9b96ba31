"""How often do the 95% intervals hold the true value? `python -m benchmarks.calibration`."""

import sys
from typing import Any

import polars as pl

import simulator

TWO = ["hold_at(15)", "keep_pace"]
FIVE = ["hold_at(15)", "hold_at(25)", "keep_pace", "snake_shy", "coin_flip"]
_KEYS = {
    "standings": ["variant", "strategy"],
    "seats": ["variant", "seat"],
    "effects": ["measure", "subject"],
}


def _intervals(field: list[str], seed: int, games: int) -> dict[str, pl.DataFrame]:
    results = simulator.run(
        game="pig",
        strategies=field,
        compare={"catch_up": ["none"]},
        seed=seed,
        games=games,
        workers=0,
        quiet=True,
    )
    tables = {name: getattr(results, name).sort(keys) for name, keys in _KEYS.items()}
    return tables | {"effects": tables["effects"].rename({"difference": "win_rate"})}


def coverage(field: list[str], seeds: int, games: int, long_games: int) -> dict[str, float]:
    """By table: the share of its intervals that hold the value from one far longer run."""
    truth = _intervals(field, seed=seeds, games=long_games)
    held = dict.fromkeys(_KEYS, 0.0)
    for seed in range(seeds):
        for name, table in _intervals(field, seed, games).items():
            holds = truth[name]["win_rate"].is_between(table["low"], table["high"])
            held[name] += int(holds.sum()) / len(holds) / seeds
    return held


def gap_coverage(seeds: int, games: int, long_games: int, **keys: Any) -> dict[int, float]:
    """Of `seat_gap`, by table size. Without `long_games` the seats are known to be equal."""

    def fairness(seed: int, games: int) -> pl.DataFrame:
        return simulator.run(seed=seed, games=games, workers=0, quiet=True, **keys).fairness

    truth = fairness(seeds, long_games)["seat_gap"] if long_games else 0
    runs = (fairness(seed, games).with_columns(truth=truth) for seed in range(seeds))
    held = pl.col("truth").is_between("low", "high").mean()
    return dict(pl.concat(runs).group_by("players").agg(held).sort("players").rows())


def tables() -> None:
    for field in (TWO, FIVE):
        rates = coverage(field, seeds=1_000, games=10_000, long_games=10_000_000)
        print(f"{len(field)} entrants:", ", ".join(f"{name} {r:.1%}" for name, r in rates.items()))


def gaps() -> None:
    pig = {"game": "pig", "strategies": ["hold_at(20)"]}
    # With one roll each, the lead is like any other seat.
    equal = {"game": "basic_dice", "strategies": ["stand_on"], "rules": {"max_rolls": 1}}
    for seats, keys, long_games in (("Pig's", pig, 20_000_000), ("Equal", equal, 0)):
        rates = gap_coverage(1_000, 10_000, long_games, players=[2, 5], **keys)
        print(f"{seats} seats:", ", ".join(f"{n} players {r:.1%}" for n, r in rates.items()))


if __name__ == "__main__":
    for section in (tables, gaps):
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            section()
