# Basic Dice at a table of four: who buys the drinks, and what is leading worth?
game: basic_dice
seed: 2026
games: 500_000    # at each table
players: 4

strategies:
  - stand_on(3)
  - stand_on(4)
  - stand_on(5)
  - weigh_odds
  - go_high
