"""Poker Slide, designed by Warren Schwader: push 27 cards into a 5×5 grid of ten poker hands.

Actions, `Discrete(81)`:
    `source * 20 + side * 5 + line` pushes the stock card (source 0) or a reserve's card (1 to 3)
    into row `line` from the left (side 0) or right (1), or column `line` from the top (2) or
    bottom (3). 80 puts the stock card in the first reserve never used.

The score is the points of the ten hands. The game ends with the last stock card, and a final score
of 150 wins. `FEATURES` and `CARDS` name the observations' fields, and `OPEN_FEATURES` and
`OPEN_CARDS` those under `open_cards`.
"""

import numpy as np

from solitaire_envs.cards import Cards, pack
from solitaire_envs.checks.arguments import one_of
from solitaire_envs.game import Game, Hidden, Observation, Reader
from solitaire_envs.poker_slide import observation, play, rules
from solitaire_envs.poker_slide.observation import CARDS, FEATURES, OPEN_CARDS, OPEN_FEATURES
from solitaire_envs.poker_slide.state import Settings, State

__all__ = ["CARDS", "FEATURES", "OPEN_CARDS", "OPEN_FEATURES", "define"]


def define(reward: str = "points") -> Game:
    """Poker Slide, with the `reward` `"points"` (the change in score) or `"win"`."""
    reward_kind = play.REWARDS.index(one_of("reward", reward, play.REWARDS))
    return Game(
        pack=pack(suits=4, copies=1),
        state=State.dtype,
        settings=np.array([(reward_kind,)], Settings.dtype)[0],
        rules={},
        start=play.start,
        step=play.step,
        observations={
            "features": Observation(FEATURES, observation.write_features),
            "cards": Observation(CARDS, observation.write_cards),
        },
        unseen=_unseen,
        drawing="solitaire_envs.poker_slide.drawing",
        notation="solitaire_envs.poker_slide.notation",
        score_can_fall=True,
        hidden=Hidden(observation.HIDDEN, observation.write_hidden, observation.read_hidden),
        reader=Reader(play.read, observation.FAULTS),
    )


def _unseen(state: State) -> list[Cards]:
    table = state["table"]
    return [table["stock"][rules.STOCK - int(table["turns_left"]) + 1 :]]
