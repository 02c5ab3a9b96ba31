# For a game designer: what does each catch-up rule do to Pig, at 2 to 6 players?
game: pig
seed: 2026
games: 2_000_000    # at each table size, for each rule
players: [2, 3, 4, 5, 6]

rules:
  catch_up: none
compare:
  catch_up: [equal_turns, one_turn, chase]

# One entrant fills every seat, so that only the seats and the rules differ.
strategies:
  - hold_at(20)
