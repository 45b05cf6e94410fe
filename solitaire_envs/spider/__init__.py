"""Spider: build eight runs from king to ace, each in one suit, out of 104 cards in ten columns.

Actions, `Discrete(212)`:
    `source * 10 + target` moves the part of the source's run that fits the target.
    `100 + source * 11 + (count - 1)` moves part of a run to the leftmost empty column.
    210 deals, and 211 resigns.

The score is the number of foundations. The game ends with eight of them, when the stock is gone
and no move is left, or on resigning. `FEATURES` and `CARDS` name the observations' fields, and
`OPEN_FEATURES` and `OPEN_CARDS` those under `open_cards`.
"""

import numpy as np

from solitaire_envs.cards import Cards, pack
from solitaire_envs.checks.arguments import flag, one_of
from solitaire_envs.game import Game, Hidden, Observation, Reader, Stacks
from solitaire_envs.spider import observation, play, rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, RESIGN
from solitaire_envs.spider.observation import CARDS, FEATURES, OPEN_CARDS, OPEN_FEATURES
from solitaire_envs.spider.state import BUSY_BYTES_WITH_HISTORY, Settings, State, StateWithHistory

__all__ = ["CARDS", "FEATURES", "OPEN_CARDS", "OPEN_FEATURES", "define"]


def define(
    suits: int, reward: str = "foundations", no_repeats: bool = False, deal_on_empty: bool = False
) -> Game:
    """Spider with 1, 2 or 4 suits.

    Arguments:
        reward: `"foundations"` (+1 each), `"win"`, `"shaped"` or `"points"`.
        no_repeats: mask moves back to a position seen since the last card turned up, deal or
            foundation, and every move after 256 moves without one.
        deal_on_empty: allow a deal while a column is empty.
    """
    reward_kind = play.REWARDS.index(one_of("reward", reward, play.REWARDS))
    no_repeats, deal_on_empty = flag("no_repeats", no_repeats), flag("deal_on_empty", deal_on_empty)
    return Game(
        pack=pack(suits, copies=rules.FOUNDATIONS // suits),
        state=StateWithHistory.dtype if no_repeats else State.dtype,
        settings=np.array([(reward_kind, deal_on_empty, suits)], Settings.dtype)[0],
        rules={"no_repeats": no_repeats, "deal_on_empty": deal_on_empty},
        start=play.start_without_repeats if no_repeats else play.start,
        step=play.step_without_repeats if no_repeats else play.step,
        observations={
            "features": Observation(
                FEATURES, observation.write_features, observation.update_features
            ),
            "cards": Observation(CARDS, observation.write_cards, observation.update_cards),
        },
        unseen=_unseen,
        drawing="solitaire_envs.spider.drawing",
        notation="solitaire_envs.spider.notation",
        resign=RESIGN,
        stacks=Stacks(("table", "columns"), rules.CARDS),
        busy_bytes=BUSY_BYTES_WITH_HISTORY if no_repeats else None,
        hidden=Hidden(observation.HIDDEN, observation.write_hidden, observation.read_hidden, DEAL),
        reader=Reader(play.read_without_repeats if no_repeats else play.read, observation.FAULTS),
    )


def _unseen(state: State) -> list[Cards]:
    table = state["table"]
    face_down = [column["cards"][: column["face_down"]] for column in table["columns"]]
    return [*face_down, table["stock"][rules.STOCK - int(table["deals_left"]) * COLUMNS :]]
