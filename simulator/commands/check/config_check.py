"""What a config would play."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from simulator.common.words import counted, shortened
from simulator.games.rules import flattened
from simulator.planning.house_rules import BASE, as_typed
from simulator.planning.plan import Plan


def rules_line(rules: Any) -> str:
    values = flattened(rules).items()
    return "Rules: " + ", ".join(f"{name}={shortened(as_typed(v), 100)}" for name, v in values)


def plan_lines(plan: Plan) -> Iterator[str]:
    config, sound = plan.config, [entrant for entrant in plan.entrants if not entrant.fault]
    schedule = plan.schedule(config.seed or 0, len(sound))
    seed = "to be drawn" if config.seed is None else config.seed
    yield f"{plan.game.title}, seed {seed}"
    yield rules_line(plan.variants[BASE])
    yield f"{counted(len(plan.variants), 'variant')}: {', '.join(plan.variants)}"
    yield f"{counted(len(sound), 'entrant')}: {shortened(', '.join(e.name for e in sound), 1000)}"
    for entrant in plan.entrants:
        if entrant.fault:
            yield f"Broken: {entrant.name}. {entrant.fault}"
    for receipt in plan.receipts:
        left_out = " (left out)" * (not receipt.strategy)
        yield from (f"  {one.name}: {receipt.handin.label}{left_out}" for one in receipt.people)
    for heat in (heat for heat in schedule.heats if heat.variant == BASE):
        rounded = f" (rounded up from {config.games:,})" * (heat.table_games != config.games)
        yield (
            f"{heat.setting.players} players: {counted(len(heat.tables), 'table')} of "
            f"{counted(heat.table_games, 'game')}{rounded}, seating {config.seating}"
        )
    yield f"In all: {counted(schedule.games, 'game')}"


def plan_data(plan: Plan) -> dict[str, Any]:
    sound = [entrant for entrant in plan.entrants if not entrant.fault]
    return {
        "config": plan.resolved(),
        "games": plan.schedule(plan.config.seed or 0, len(sound)).games,
        "broken": [{"name": e.name, **asdict(e.fault)} for e in plan.entrants if e.fault],
        "left_out": [
            {"file": r.handin.label, "status": r.status, "message": r.message, "line": r.line}
            for r in plan.receipts
            if r.message
        ],
        "findings": list(plan_lines(plan)),
    }
