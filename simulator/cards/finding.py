"""From the rules of a race to its card. It asks the referees, so it belongs in a worker."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.cards.card import Card
from simulator.cards.losses import choices_in
from simulator.cards.picture import CAPTIONS, Picture, picture_of
from simulator.cards.sample import Sample
from simulator.cards.search import best_card
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.progress import told_to
from simulator.games.race import RaceRules


class Found(NamedTuple):
    card: Card
    promise: float  # the win rate that the sample leads one to expect
    picture: Picture | None


def find_card(rules: RaceRules, tried: Sequence[Card], heartbeat: Heartbeat) -> Found:
    sample = Sample(rules, tried, heartbeat, told_to(heartbeat, 0, 2))
    kinds = choices_in(sample)
    card = best_card(sample.model, kinds, told_to(heartbeat, 1, 2))
    shown = next((name for name in CAPTIONS if name in kinds and kinds[name].size), None)
    picture = picture_of(kinds[shown], card.dials[shown]) if shown else None
    return Found(card, 0.5 - sum(kinds[n].loss_of(card.dials[n]) for n in kinds), picture)
