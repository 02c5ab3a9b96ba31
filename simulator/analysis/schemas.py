"""The tables of a run, and their columns."""

import polars as pl

# Any other column holds floats, but for `clear_of_next`.
_TEXT = ("variant", "strategy", "opponent", "outcome", "rule", "measure", "subject")
_TEXT_OF_FAULTS = ("kind", "message", "file", "replay", "status", "student", "id")
_INTEGERS = (
    *("players", "rank", "games", "wins", "seat", "rolls", "turns", "unfinished"),
    *("median_turns", "p95_turns", "line", "best_seat", "worst_seat"),
)
_HEAT = "variant players"
TABLES = {
    "standings": (
        f"{_HEAT} rank strategy games wins win_rate low high clear_of_next mean_place last_rate"
    ),
    "head_to_head": f"{_HEAT} strategy opponent games ahead_rate low high",
    "seats": f"{_HEAT} seat games win_rate low high",
    "turn_lengths": f"{_HEAT} strategy rolls outcome turns share",
    "game_lengths": f"{_HEAT} turns games share",
    "summary": f"{_HEAT} games unfinished mean_turns median_turns p95_turns rolls_per_turn",
    "catch_up": f"{_HEAT} rule upset_rate low high mean_extra_turns mean_catches first_seat_edge",
    "fairness": f"{_HEAT} seat_gap low high best_seat worst_seat mean_turns",
    "drama": f"{_HEAT} games comeback_rate low high mean_lead_changes mean_margin",
    "effects": f"{_HEAT} measure subject base value difference low high",
    "faults": "strategy kind message file line replay",
    "handins": "file strategy status rank win_rate message line",
    "students": "student id file status rank win_rate message",
}


def type_of(column: str) -> pl.DataType:
    if column in _TEXT + _TEXT_OF_FAULTS:
        return pl.String()
    if column in _INTEGERS:
        return pl.Int64()
    return pl.Boolean() if column == "clear_of_next" else pl.Float64()


def empty(table: str) -> pl.DataFrame:
    return pl.DataFrame(schema={column: type_of(column) for column in TABLES[table].split()})
