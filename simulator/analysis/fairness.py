"""The gap between the best seat and the worst, with intervals that allow for having picked them.

Equal seats still have a best and a worst by luck, so a largest less a smallest is biased upward.
Each bound below therefore holds for every pair of seats that luck might have picked.
"""

from typing import NamedTuple

import numpy as np

from simulator.analysis.intervals import Estimate


class Bounded(NamedTuple):
    value: float
    low: float
    high: float


def seat_gap(seat_win_rates: Estimate) -> Bounded:
    leads = _leads(seat_win_rates)
    low = (leads.value - leads.joint_margin(len(leads.value) // 2)).max()
    high = (leads.value + leads.margin).max()
    return Bounded(float(leads.value.max()), max(float(low), 0.0), min(float(high), 1.0))


def gap_change(before: Estimate, after: Estimate) -> Bounded:
    """From two variants' seat win rates, paired by deal."""
    old, new = _maybe_widest(before), _maybe_widest(after)
    changes = new[:, None] - old[None, :]
    low = (changes.value - changes.joint_margin(len(new.value))).max(axis=0).min()
    high = (changes.value + changes.joint_margin(len(old.value))).min(axis=1).max()
    change = new.value.max() - old.value.max()
    return Bounded(float(change), max(float(low), -1.0), min(float(high), 1.0))


def _leads(rates: Estimate) -> Estimate:
    """Of each seat over each other."""
    one, other = np.nonzero(~np.eye(len(rates.value), dtype=bool))
    return rates[one] - rates[other]


def _maybe_widest(rates: Estimate) -> Estimate:
    leads = _leads(rates)
    behind = leads[leads.value.argmax()] - leads
    return leads[behind.value <= behind.joint_margin(len(leads.value))]
