# The shipped Pig bots, each against each, with and without the catch-up rule.
game: pig
seed: 2026        # the same seed gives the same tables; leave it out to draw one
games: 200_000    # at each table, for each variant
players: 2        # seats at a table; a list such as [2, 3, 4] plays each size

# House rules go here, such as {target: 50}. `simulate list pig` shows them all.
rules: {}

# Each value is one more variant, played on the same dice.
compare:
  catch_up: [none]

strategies:
  - optimal       # best play, which the first run takes a few seconds to solve
  - hold_at(20)
  - hold_at(25)
  - keep_pace
  - cushion
  - snake_shy
  - fixed_rolls
  - coin_flip
