"""A game that turns up three cards, with a flaw of one's choice. All flaws share one compile."""

import numpy as np

from solitaire_envs.cards import KING, LAST_CARD, NO_CARD, pack
from solitaire_envs.compiled import kernel
from solitaire_envs.game import POSSIBLE, Game, Hidden, Observation, Reader, outcome_fields, record
from solitaire_envs.layout import Field, Layout

# Each flaw, and the words by which `check_game` must name it.
FLAWS = {
    "stale mask": "all 0 exactly when the game is over",
    "mask of 2": "only 0 and 1",
    "early win": "a won game must be over",
    "endless reward": "a finite number",
    "out of bounds": "the field 'extra' of 'features' must keep to its bounds",
    "leak": "must not depend on the order of the unseen cards",
    "card not put back": "hidden.read must put back all",
    "refused": "the reader must accept what play reaches",
    "misread": "must come back from the reader as it was",
    "narrow mask": "the reader's mask must allow every legal action",
    "stale field": "start must set every field",
}
STALE_MASK, MASK_OF_2, EARLY_WIN, ENDLESS_REWARD, OUT_OF_BOUNDS, LEAK = range(1, 7)
NOT_PUT_BACK, REFUSED, MISREAD, NARROW_MASK, STALE_FIELD = range(7, 12)

TURNS = 3
PACK = pack(suits=1, copies=1)
STATE = record(
    *outcome_fields(2), ("flaw", np.int8), ("turn", np.int8), ("cards", np.int8, (KING,))
)
LAYOUT = Layout(Field("shown", (TURNS,), LAST_CARD), Field("score", (), 9), Field("extra", (), 1))


@kernel
def conclude(state):
    state.over = state.turn == TURNS
    state.won = state.flaw == EARLY_WIN
    state.legal[0] = not state.over or state.flaw == STALE_MASK
    state.legal[1] = state.legal[0] * (2 if state.flaw == MASK_OF_2 else 1)


@kernel
def start(state, deck, settings):
    for place in range(KING):
        state.cards[place] = deck[place]
    state.flaw, state.turn = settings.flaw, 0
    if state.flaw != STALE_FIELD:
        state.score = 0
    conclude(state)


@kernel
def step(state, action, settings):
    state.turn += 1
    state.score += action
    conclude(state)
    return np.inf if state.flaw == ENDLESS_REWARD else 0.0


@kernel
def write(state, seen):
    for place in range(state.turn):
        seen.shown[place] = state.cards[place]
    seen.score = state.score
    if state.flaw == OUT_OF_BOUNDS:
        seen.extra = state.turn
    if state.flaw == LEAK:
        seen.extra = state.cards[-1] > state.cards[-2]


@kernel
def write_hidden(state, row):
    for place in range(state.turn, KING):
        row[place] = state.cards[place]


@kernel
def read_hidden(row, state):
    for place in range(state.turn, KING - (state.flaw == NOT_PUT_BACK)):
        state.cards[place] = row[place]


@kernel
def read(seen, state, settings):
    state.flaw, state.score = settings.flaw, 0 if settings.flaw == MISREAD else seen.score
    for place in range(KING):
        state.cards[place] = PACK[place]
    for card in seen.shown:
        for place in range(state.turn, KING):
            if state.cards[place] == card:
                state.cards[place], state.cards[state.turn] = state.cards[state.turn], card
        state.turn += card != NO_CARD
    conclude(state)
    if state.flaw == NARROW_MASK:
        state.legal[1] = 0
    return (1 if state.flaw == REFUSED else POSSIBLE), 0


def define(flaw=None):
    return Game(
        pack=PACK,
        state=STATE,
        settings=np.array([([None, *FLAWS].index(flaw),)], record(("flaw", np.int8)))[0],
        rules={},
        start=start,
        step=step,
        observations=dict.fromkeys(["features", "cards"], Observation(LAYOUT, write)),
        unseen=lambda state: [state["cards"][state["turn"] :]],
        drawing="no_such_drawing",
        hidden=Hidden(KING, write_hidden, read_hidden),
        reader=Reader(read, {1: "nothing is"}),
    )
