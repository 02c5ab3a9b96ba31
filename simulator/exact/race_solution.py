"""The tables of a solved race."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from simulator.exact.decisions import Decisions
from simulator.exact.links import Links


class RaceSolution(NamedTuple):
    """Each start has a *place*, in the order of the keys."""

    layout: NDArray[Any]  # of its `Keys`
    cut_offs: NDArray[Any]  # their `stretch` and `height`
    # Keys come in spans that follow each other: the first key and place of each, and one more.
    span_keys: NDArray[Any]
    span_places: NDArray[Any]
    chances: NDArray[Any]  # by place: of winning, for the player whose turn has led there
    links: Links
    decisions: Decisions
