"""What a config would play."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from simulator.commands.arguments import pool_for
from simulator.common.observer import Observer
from simulator.common.words import counted, shortened
from simulator.config.locating import located
from simulator.config.model import read_config
from simulator.games.rules import flattened
from simulator.planning.house_rules import BASE, as_typed
from simulator.planning.plan import Plan, plan_of
from simulator.tournament.idle import warn_of_idle_rules


def check_config(
    file: Path,
    keys: dict[str, Any],
    as_json: bool,
    write: Callable[[str], None],
    observer: Observer,
) -> bool:
    """Whether a run of it would start."""
    config, origin = read_config(located(file, observer.notice), keys)
    with pool_for(config, None, observer) as pool:
        plan = plan_of(config, origin, pool, observer)
    plan.tell_left_out(observer)
    warn_of_idle_rules(plan, observer)
    passed = config.on_fault != "stop" or not any(entrant.fault for entrant in plan.entrants)
    if as_json:
        write(json.dumps({"passed": passed, **_plan_data(plan)}, indent=1, default=repr))
    else:
        write("\n".join(_plan_lines(plan)))
    return passed


def rules_line(rules: Any) -> str:
    values = flattened(rules).items()
    return "Rules: " + ", ".join(f"{name}={shortened(as_typed(v), 100)}" for name, v in values)


def _plan_lines(plan: Plan) -> Iterator[str]:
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
        left_out = "" if receipt.strategy else " (left out)"
        yield from (f"  {one.name}: {receipt.handin.label}{left_out}" for one in receipt.people)
    for heat in (heat for heat in schedule.heats if heat.variant == BASE):
        rounded = "" if heat.table_games == config.games else f" (rounded up from {config.games:,})"
        yield (
            f"{heat.setting.players} players: {counted(len(heat.tables), 'table')} of "
            f"{counted(heat.table_games, 'game')}{rounded}, seating {config.seating}"
        )
    yield f"In all: {counted(schedule.games, 'game')}"


def _plan_data(plan: Plan) -> dict[str, Any]:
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
        "findings": list(_plan_lines(plan)),
    }
