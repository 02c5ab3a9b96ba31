game: lucky
seed: 7
games: 40
players: [2, 3]
max_turns: 200
variants:
  Kind: {handicap: "aid(3)"}
load: [own]
strategies: [all, steady(14)]
on_fault: disqualify
record_games: true
record_turns: true
