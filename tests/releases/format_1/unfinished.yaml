game: greedy
seed: 7
games: 300_000
rules: {target: 2000}
strategies: [bank_at, best_average, keep_few]
