"""How much each click of a session weighs in a network's list."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.predictor import Scorer
from starhop.sessions import Prefixes, Sessions

_MOST_WEIGHED = 50


def click_weights(network: Scorer, prefixes: Prefixes, listed: Ints) -> Floats:
    """Each click's share in the network's scores for the listed items.

    A click's weight is how far those scores move when it is left out, which holds for any network.
    """
    places = list(range(prefixes.starts[0], prefixes.ends[0]))
    moves, oldest = np.zeros(len(places)), max(len(places) - min(network.max_clicks, _MOST_WEIGHED), 0)
    if len(places) > 1:
        read = places[max(oldest - 1, 0) :]  # One more, which moves up when another is left out.
        variants = Sessions.from_lists(
            [read, *([at for at in read if at != gone] for gone in places[oldest:])]
        )
        events = None if prefixes.events is None else prefixes.events[variants.clicks]
        chunks = network.chunks(
            Sessions(prefixes.clicks[variants.clicks], variants.offsets, None, events).whole()
        )
        scores = np.concatenate(
            [network.scored(chunk).at(listed[None].repeat(len(chunk), 0)) for chunk in chunks]
        )
        moves[oldest:] = np.abs(scores[1:] - scores[0]).sum(1)
    if not np.count_nonzero(moves):
        moves[-1] = 1
    return moves / moves.sum()  # type: ignore[no-any-return]
