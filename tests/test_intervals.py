import numpy as np
import pytest
from support import play

from benchmarks.calibration import FIVE, TWO, coverage
from simulator.analysis.intervals import Estimate, t_quantile
from simulator.analysis.verdicts import is_reversed


@pytest.mark.slow
@pytest.mark.parametrize("field", [TWO, FIVE], ids=["two", "five"])
def test_intervals_hold_the_true_value_about_95_times_in_100(field):
    rates = coverage(field, seeds=120, games=1_000, long_games=300_000)
    assert set(rates) == {"standings", "seats", "effects"}
    for table, rate in rates.items():
        assert 0.89 < rate < 0.995, table


def test_pairing_at_least_halves_the_interval_of_the_catch_up_effect():
    results = play("pig", ["hold_at", "keep_pace"], games=100_000, compare={"catch_up": ["none"]})
    paired = results.effects.filter(measure="seat_win_rate", subject="1")
    apart = results.seats.filter(seat=1)
    assert (paired["high"] - paired["low"]).item() < np.hypot(*(apart["high"] - apart["low"])) / 2


def test_a_run_of_one_deal_claims_nothing():
    standings = play("pig", ["hold_at", "coin_flip"], games=1).standings
    assert standings["low"].max() < 0.01 and standings["high"].min() > 0.99
    assert standings["clear_of_next"].to_list() == [False, None]


@pytest.mark.parametrize(
    ("freedom", "published"), [(1, 12.706), (5, 2.571), (10, 2.228), (99, 1.984)]
)
def test_students_t(freedom, published):
    assert t_quantile(freedom) == pytest.approx(published, rel=1e-3)


@pytest.mark.parametrize(
    ("before", "after", "margin", "expected"),
    [
        (0.02, -0.03, 0.001, True),
        (-0.02, 0.03, 0.001, True),
        (0.02, -0.0012, 0.0005, False),  # merely gone
        (0.02, -0.002, 0.003, False),
        (0.02, 0.01, 0.001, False),
        (0.02, 0.03, 0.001, False),
        (0.002, -0.03, 0.003, False),
    ],
)
def test_an_edge_is_reversed_only_if_it_clearly_changes_its_sign(before, after, margin, expected):
    errors = np.array([1, -1]) * margin / (2 * t_quantile(1))
    edges = Estimate(np.array(before), errors, 100), Estimate(np.array(after), -errors, 100)
    assert edges[0].margin == pytest.approx(margin)
    assert is_reversed(*edges) is expected
