"""Two moves that many offers of a node have in a row are compared once, into a spare place.

Without this, Farkle takes nearly a third longer to solve.
"""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.games.throws import Throws

_LEAST_SHARED = 3


class Paired(NamedTuple):
    pairs: NDArray[Any]  # the places of two moves, and the spare one for the better of them
    first_pair: NDArray[Any]  # by node
    terms: NDArray[Any]  # the places that are left to compare
    kinds: NDArray[Any]  # by kind: its first term, and the range of the rest


def paired(throws: Throws, moves: NDArray[Any], spare_places: range) -> Paired:
    """`moves` are the places to which the options lead."""
    terms, pairs, counts = moves.copy(), list[Any](), np.zeros(len(throws.states) + 1, int)
    first, stop = throws.first_option[throws.kind_offer], throws.first_option[throws.kind_offer + 1]
    for node in np.unique(throws.kind_node[stop - first > 1]):
        kinds = range(throws.first_kind[node], throws.first_kind[node + 1])
        offers = [moves[first[kind] : stop[kind]].tolist() for kind in kinds]
        for place in spare_places:
            shared = Counter(pair for offer in offers for pair in pairwise(offer))
            if max(shared.values(), default=0) < _LEAST_SHARED:
                break
            ((pair, _),) = shared.most_common(1)
            pairs.append((*pair, place))
            counts[node + 1] += 1
            for offer in offers:
                if pair in pairwise(offer):
                    at = list(pairwise(offer)).index(pair)
                    offer[at : at + 2] = [place]
        for kind, offer in zip(kinds, offers, strict=True):
            stop[kind] = first[kind] + len(offer)
            terms[first[kind] : stop[kind]] = offer
    by_kind = np.column_stack([terms[first], first + 1, stop])
    return Paired(np.array(pairs, np.int32).reshape(-1, 3), counts.cumsum(), terms, by_kind)
