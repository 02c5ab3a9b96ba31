"""Find a card, put its bot to `exact`, and write the files that were asked for."""

import keyword
import os
import re
from collections.abc import Mapping
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import NEVER_HELPERS, Source
from simulator.commands.arguments import Match
from simulator.commands.solve import Bar, contender, result_of
from simulator.commands.solve_text import percent
from simulator.common.files import save_all
from simulator.common.seals import is_sealed, sealed
from simulator.common.words import camel_case, legible, snake_case
from simulator.errors import InputError
from simulator.report.columns import wrapped
from simulator.report.templating import render
from simulator.workers.jobs import Compare, FindCard, Solve

if TYPE_CHECKING:
    from simulator.cards.finding import Found

_MOST_TRIES, _SHORTFALL = 4, 0.01
_SEALS = {".py": "\n\n# simulate card {}\n", ".html": "<!-- simulate card {} -->\n"}


def make_card(
    match: Match, rules: Mapping[str, Any], save: Any, page: Any, bar: Bar
) -> tuple[str, list[str], float]:
    """Returns what to show, the card's sentences and its win rate. `rules` are as given."""
    if not match.game.is_race:
        raise InputError(
            f"a card is for a race for points, and {match.game.title} is none. "
            "`simulate advise` shows the best move in any of its positions."
        )
    wanted = {".py": save, ".html": page}
    paths = {end: _free(path, end) for end, path in wanted.items() if path is not None}
    name = _class_name(paths[".py"].stem if save else "card")
    result_of(match.pool, Solve(match.rules, is_for_odds=True), bar("Solving"))
    win_rate, (card, _, picture) = _best_card(match, bar)
    code, lines = card.bot(name), card.sentences()
    title = f"A card for {match.game.title}, for two players"
    answer = f"This card wins {percent(win_rate)} of its games against best play."
    notes = [answer, "Best play itself would win half."]
    if rules:
        changed = (legible(f"{k}={getattr(v, '__name__', v)}") for k, v in rules.items())
        notes.append(f"House rules: {', '.join(changed)}.")
    shown = [title, ""]
    for number, line in enumerate(lines, 1):
        shown += wrapped(line, f"{number:>3}. ")
    shown += ["", *wrapped(" ".join(notes))]
    html = render("card.html", title=title, lines=lines, notes=notes, picture=picture)
    for end, path in paths.items():
        text = code if end == ".py" else html
        save_all(_free(path, end).parent, {path.name: sealed(text.encode(), _SEALS[end])})
        shown.append(f"Wrote {path}")
    return "\n".join(shown), lines, win_rate


def _best_card(match: Match, bar: Bar) -> "tuple[float, Found]":
    """One that falls short has come to places that its sample lacked. The next sample has them."""
    tries, optimal = list[tuple[float, "Found"]](), contender(match, "optimal")
    for _ in range(_MOST_TRIES):
        tried = [found.card for _, found in tries]
        found = result_of(match.pool, FindCard(match.rules, tried), bar("Searching"))
        source = Source(Path("card.py"), {"card.py": found.card.bot("Card").encode()})
        bots = [("the card", Recipe(Call("Card"), source)), (optimal.name, optimal.recipe)]
        job = Compare(match.rules, bots, [False, True], mistakes=0)
        tries.append((win_rate := result_of(match.pool, job, bar("Calculating")).win_rate, found))
        if win_rate > found.promise - _SHORTFALL:
            break
    return max(tries, key=itemgetter(0))


def _free(given: Any, end: str) -> Path:
    """The path, if a file can be written there and nothing would be lost."""
    if not isinstance(given, str | os.PathLike) or (path := Path(given).expanduser()).suffix != end:
        raise InputError(f"`{given}` must be a file name that ends in {end}, such as my_card{end}.")
    try:
        folder = next(folder for folder in path.absolute().parents if folder.exists())
        is_free = not path.exists() or is_sealed(path.read_bytes(), _SEALS[end])
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}. Choose another name.") from None
    if not (folder.is_dir() and os.access(path if path.exists() else folder, os.W_OK)):
        raise InputError(f"cannot write {path}. Choose another folder or name.")
    if not is_free:
        problem = f"{path} is already there, and is not a card as this command wrote it"
        raise InputError(f"{problem}. Choose another name.")
    return path


def _class_name(stem: str) -> str:
    """That of a bot which goes by the name of its file."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,59}", stem) or keyword.iskeyword(stem):
        wanted = "a letter and then letters, digits or underscores, such as my_card.py"
        raise InputError(f"a bot is named after its file, and `{stem}` is no name. Use {wanted}.")
    if stem.lower() in {"all", "optimal", *NEVER_HELPERS}:
        raise InputError(f"the name `{stem}` is taken. Choose another, such as my_card.py.")
    usual = camel_case(stem)
    return usual if snake_case(usual) == stem and not keyword.iskeyword(usual) else stem
