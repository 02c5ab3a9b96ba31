"""From the words of a command to an arena."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simulator.bots.catalog import Catalog
from simulator.config import values
from simulator.config.entrants import Entrant, entrants_of, files_to_load
from simulator.config.house_rules import BASE
from simulator.config.model import Config, is_all, read_config
from simulator.duels.arena import Arena
from simulator.errors import InputError
from simulator.games.game import Game
from simulator.tournament.hiring import crew_for
from simulator.tournament.observer import Observer

_MARGINS = "0.00001", "0.25"


def margin_of(text: str) -> float:
    number, (least, most) = values.as_number(text), _MARGINS
    if number is None or not float(least) <= float(number) <= float(most):
        wanted = f"a fraction from {least} to {most}, such as 0.001 for a tenth of a point"
        raise InputError(f"`--margin` must be {wanted}, but is {values.shown(text)}.")
    return float(number)


def one_bot(text: str, game: Game, catalog: Catalog) -> Entrant:
    if is_all(text):
        raise InputError("`all` is not one bot. Name one, or use `simulate run` for a league.")
    return entrants_of([text], game, catalog)[0]


def config_of(game: Game, rules: Any, seed: str | None) -> Config:
    """A tournament's defaults, such as its limits on turns and time, hold in a duel too."""
    config, _ = read_config(None, {"game": game.name, "strategies": [], "seed": seed})
    return config.model_copy(update={"compare": {BASE: rules}})


@contextmanager
def opened(
    game: Game,
    rules: Any,
    rival: str,
    load: Sequence[Path],
    seed: str | None,
    observer: Observer,
    show: Callable[[str], None],
) -> Iterator[tuple[Arena, Catalog]]:
    config = config_of(game, rules, seed)
    with crew_for(config, None, observer) as crew:
        catalog = Catalog(game, files_to_load(list(load), Path()), crew.survey, observer.notice)
        arena = Arena(config, one_bot(rival, game, catalog), crew, observer, show)
        yield arena, catalog
    if arena.unfinished:
        observer.notice(
            f"Warning: {arena.unfinished:,} of {arena.games:,} games were unfinished after "
            f"{config.max_turns:,} turns. Each counts as half a win."
        )
