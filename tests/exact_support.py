"""What the tests of `solve`, `exact` and `advise` share."""

import csv
import importlib
from pathlib import Path

import pytest
import yaml

from simulator.config.house_rules import house_rules
from simulator.exact.odds import exact_odds
from simulator.exact.witness import Witness
from simulator.games import GAMES


def rules_of(game, **rules):
    return house_rules(GAMES[game], rules)


def optimal(game):
    return importlib.import_module(f"simulator.strategies.optimal_{game}").Optimal()


def witness(game, bot, rules):
    bot.prepare(rules, 2)
    return Witness(GAMES[game], type(bot).__name__, bot, rules)


def odds(game, bot, rival, mistakes=0, **changes):
    rules = rules_of(game, **changes)
    return exact_odds(rules, witness(game, bot, rules), witness(game, rival, rules), mistakes)


def reference_rows(optimal):
    """The exact chances of the first player: game, rules, the two bots' names, and value."""
    with (Path(__file__).parent / "reference.csv").open() as file:
        return [
            pytest.param(
                row["game"],
                yaml.safe_load(row["rules"]),
                row["strategies"].split(),
                float(row["value"]),
                id=f"{row['game']} {row['rules']} {row['strategies']}",
            )
            for row in csv.DictReader(file)
            if row["source"] == "exact"
            and row["measure"] in ("first_wins", "lead_wins")
            and ("optimal" in row["strategies"]) == optimal
        ]
