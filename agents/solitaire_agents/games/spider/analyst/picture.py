"""Where Spider's cards lie on a review's page."""

import numpy as np

from solitaire_agents.interface.analyst import Pile, Row
from solitaire_envs.cards import FACE_DOWN, KING, ONE_RANK
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import FOUNDATIONS

PITCH, TOP, COLUMNS_TOP, COLUMN_HEIGHT = 1.1, 0.45, 2.4, 7.6


def piles_of(observation: Row) -> list[Pile]:
    seen = CARDS.split(observation)
    deals = int(seen["deals_left"])
    kings = np.repeat(KING * ONE_RANK + np.arange(4), seen["foundations"]).tolist()
    stock = Pile(0, TOP, (FACE_DOWN,) * deals, f"Stock {deals}")
    foundations = [
        Pile(PITCH * (COLUMNS - FOUNDATIONS + place), TOP, tuple(kings[place : place + 1]))
        for place in range(FOUNDATIONS)
    ]
    columns = [
        Pile(
            PITCH * place, COLUMNS_TOP, tuple(cards[cards > 0].tolist()), str(place), COLUMN_HEIGHT
        )
        for place, cards in enumerate(seen["columns"])
    ]
    return [stock, *foundations, *columns]
