# For a game designer: what makes Pig fair, and what does each rule add in drama?
game: pig
seed: 2026
games: 2_000_000    # at each table size, for each variant
players: [2, 3, 4]

rules:
  catch_up: none
compare:
  catch_up: [equal_turns, one_turn, chase]
  head_start: [2, 3, 4]    # points more for each seat than for the one before it
  handicap: [underdog, leader_tax, safety_net]

# One entrant fills every seat, so that only the seats and the rules differ.
strategies:
  - hold_at(20)
