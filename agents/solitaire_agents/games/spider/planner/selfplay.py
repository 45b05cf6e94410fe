"""Whole games in compiled code, for tuning and training. The planner still sees only `"cards"`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.features import FEATURE_LIST, describe_table
from solitaire_agents.games.spider.planner.network import POINTS_AN_OUTPUT, Evaluator
from solitaire_agents.games.spider.planner.plan import PLAN, WORKSPACE, Workspace, make_plan
from solitaire_agents.games.spider.planner.rerank import describe_pile, kind_of
from solitaire_agents.games.spider.planner.search import NO_NODE, takers
from solitaire_agents.games.spider.planner.view import read_table
from solitaire_envs import spider
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.core.arguments import DEAL_SETS
from solitaire_envs.core.deals import shuffled
from solitaire_envs.game import Record, record
from solitaire_envs.spider import play
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.observation import write_cards
from solitaire_envs.spider.rules import DEALS, FACE_DOWN_CARDS, FOUNDATIONS

Records = NDArray[Any]

MOST_ENDS = FACE_DOWN_CARDS + DEALS
# The position at which a plan's line ended: what the network learns from.
END = record(
    ("stage", np.int16), ("kind", np.int16), ("formula", np.float32), ("features", FEATURE_LIST)
)
CARDS = spider.CARDS.dtype


@kernel
def describe_end(workspace: Workspace, evaluator: Evaluator, end: Record) -> None:
    node = workspace.search.nodes[workspace.end]
    end.stage = workspace.table.deals_left
    end.kind = kind_of(node)
    end.features.count = 0
    describe_table(end.features, workspace.table, evaluator.suits)
    worth = evaluator.formula.foundation * workspace.table.completed
    worth += evaluator.formula.taker * takers(workspace.search, node)
    for index in range(COLUMNS):
        pile = workspace.search.piles.all[node.piles[index]]
        describe_pile(end.features, pile)
        worth += pile.value
    end.formula = worth / POINTS_AN_OUTPUT


@entry
def _play_game(
    deck: NDArray[np.int8],
    states: Records,
    settings: Records,
    seen: NDArray[np.int8],
    workspaces: Records,
    evaluators: Records,
    efforts: Records,
    plans: Records,
    ends: Records,
) -> tuple[int, int]:
    state, workspace, evaluator, plan = states[0], workspaces[0], evaluators[0], plans[0]
    play.start(state, deck, settings[0])
    count = steps = plan.rest_length = 0
    while not state.over:
        for place in range(len(seen)):
            seen[place] = 0
        write_cards(state, seen.view(CARDS)[0])
        read_table(seen.view(CARDS)[0], evaluator.suits, workspace.table)
        make_plan(workspace, evaluator, efforts[0], plan)
        if (
            workspace.end != NO_NODE
            and workspace.search.nodes[workspace.end].completed < FOUNDATIONS
        ):
            describe_end(workspace, evaluator, ends[count])
            count += 1
        for step in range(plan.length):
            if not state.over:
                play.step(state, plan.actions[step], settings[0])
        steps += plan.length
    return count, steps


def training_deal(seed: int, game: int) -> int:
    return DEAL_SETS["train"][0] + seed * 2**32 + game


class SelfPlay:
    """Plays deals of one Spider id, and keeps the line ends of the last game in `ends`."""

    def __init__(self, suits: int) -> None:
        game = spider.define(suits)
        self.pack = game.pack
        self.state = np.zeros(1, game.state)
        self.settings = np.array([game.settings])
        self.seen = np.zeros(spider.CARDS.size, np.int8)
        self.workspace, self.plan = np.zeros(1, WORKSPACE), np.zeros(1, PLAN)
        self._ends = np.zeros(MOST_ENDS, END)
        self.ends = self._ends[:0]
        self.steps = 0

    def play(self, deal: int, evaluator: Records, effort: Records) -> int:
        """The number of foundations that the planner completes."""
        count, self.steps = _play_game(
            *(shuffled(self.pack, deal), self.state, self.settings, self.seen),
            *(self.workspace, evaluator, effort, self.plan, self._ends),
        )
        self.ends = self._ends[:count]
        return int(self.state["score"][0])
