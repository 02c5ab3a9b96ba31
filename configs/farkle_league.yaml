# Farkle: the shipped bots, each against each, and what a lower entry would change.
game: farkle
seed: 2026
games: 200_000    # at each table, for each variant

# House rules go here, such as {scoring: {three_ones: 1000}}. `simulate list farkle` shows them all.
rules: {}

compare:
  entry: [0]

strategies:
  - best_average
  - by_dice_left(one=250, two=250, three=400, four=1000, five=3000)
  - keep_few
  - bank_at(300)
  - bank_at(600)
