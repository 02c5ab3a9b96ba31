# The shipped Greedy bots, each against each, with and without the catch-up rule.
game: greedy
seed: 2026
games: 200_000    # at each table, for each variant

# House rules go here, such as {entry: 0, scoring: {full_house: 0}}.
rules: {}

compare:
  catch_up: [none]

strategies:
  - bank_at(300)
  - bank_at(600)
  - by_dice_left
  - keep_few
  - best_average
