from simulator import PigStrategy, PigTurn


class SnakeShy(PigStrategy):
    """Fear two 1s more as the score that they would wipe out grows.

    Of 36 rolls, 25 gain 8 points on average, 11 lose the turn total and one also loses the
    score. With a `fear` of 1 the bot rolls just while that is a gain on average.
    """

    fear: float = 1.0

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or 11 * turn.total + self.fear * turn.score < 25 * 8
