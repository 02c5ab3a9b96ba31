# Big Pig: the shipped bots, each against each, and what a head start would change.
game: big_pig
seed: 2026
games: 200_000    # at each table, for each variant

compare:
  head_start: [6]

strategies:
  - optimal       # best play, which the first run takes a few seconds to solve
  - keep_pace(base=27, pace=5, race=40)
  - best_average
  - hold_at(20)
  - hold_at(30)
