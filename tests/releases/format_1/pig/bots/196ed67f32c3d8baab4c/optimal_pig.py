from simulator import PigStrategy, PigTurn
from simulator.exact.race_player import SolvedRace


class Optimal(SolvedRace, PigStrategy):
    """Best play for two, solved for the house rules. At larger tables, a heuristic.

    There it plays as if against its strongest rival alone.
    """

    def should_roll(self, turn: PigTurn) -> bool:
        return self.prefers_rolling(turn, 1)
