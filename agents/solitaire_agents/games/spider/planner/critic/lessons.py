"""Games that seek out doubt, and the lessons that the critic learns from them.

Most one-suit games are won with ease and teach nothing. These go on with those drawn cards that
leave the game most in doubt, so they use no more of a training deal than the cards that it shows.
"""

import numpy as np

from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.candidates import CANDIDATE, queue_ends
from solitaire_agents.games.spider.planner.critic.review import SURE_LOG_ODDS
from solitaire_agents.games.spider.planner.critic.sketch import SKETCH, sketch_node
from solitaire_agents.games.spider.planner.ends import evaluate_node
from solitaire_agents.games.spider.planner.expectation import Chances, random_draws
from solitaire_agents.games.spider.planner.network import chance_of
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD, LOG_ODDS_A_MOVE, NO_END, dequeue
from solitaire_agents.games.spider.planner.workspace import go_to, take_table
from solitaire_envs.cards import FIRST_CARD, Cards
from solitaire_envs.compiled import entry
from solitaire_envs.core.deals import draw_below
from solitaire_envs.core.intrinsics import copy, copy_record
from solitaire_envs.game import Array, record
from solitaire_envs.spider.actions import COLUMNS

SIBLINGS = 4
RARITY = 5  # Each sibling is picked from so many times as many ends as the one before.
OTHER_KIND_WITHIN = 0.3  # In log-odds.
HOPELESS = 0.01
LEAST_DOUBT = 0.002  # So that a draw which seems to decide the game is still followed at times.
TRACE_DECAY, MOST_WEIGHT = 0.8, 3
# By the deals left: how many are drawn, and how many of those are followed. The evaluator is at
# its weakest near the last deal, so most of the time goes there.
DEALS_DRAWN = (0, 24, 12, 8, 8, 8)
DEALS_FOLLOWED = (0, 1, 2, 2, 1, 1)

# Some ends of one search, all of one kind and the best first.
LESSON = record(
    ("count", np.int32),
    ("chance", np.float32),  # The first end's, at the time.
    ("targets", np.float32, (SIBLINGS,)),
    ("sketches", SKETCH, (SIBLINGS,)),
)
NO_PLAN = np.zeros(1, PLAN)[0]


@entry
def _pick_ends(
    workspaces: Array, evaluators: Array, kind: int, seed: int, ends: Array, lessons: Array
) -> None:
    workspace, lesson, stream = workspaces[0], lessons[0], np.uint64(seed)
    search = workspace.search
    queue_ends(search, kind)
    while search.queued > 0 and lesson.count < SIBLINGS:
        stream, skipped = draw_below(stream, np.uint64(RARITY**lesson.count))
        for _ in range(min(skipped, search.queued // 2)):
            dequeue(search)
        node, end = search.nodes[dequeue(search)], ends[lesson.count]
        end.log_odds = node.log_odds + LOG_ODDS_A_MOVE * node.depth
        for index in range(COLUMNS):
            end.piles[index] = node.piles[index]
        evaluate_node(workspace.buffers, search, evaluators[0], node)  # Without the critic.
        sketch_node(lesson.sketches[lesson.count], search, node)
        lesson.count += 1


@entry
def _table_after(
    workspaces: Array, evaluators: Array, ends: Array, draw: Cards, tables: Array
) -> None:
    workspace, table = workspaces[0], tables[0]
    go_to(workspace, evaluators[0], ends[0].piles, draw)
    root = workspace.search.root
    table.deals_left = root.deals_left
    copy(root.foundations, table.foundations)
    copy(root.unseen, table.unseen)
    for index in range(COLUMNS):
        pile = workspace.search.piles.all[root.piles[index]]
        copy_record(pile.column, table.columns[index])
        table.foundations[0] += pile.completed


def rank_draws(unseen: Cards, rng: np.random.Generator) -> tuple[Cards, Chances]:
    """A row for each unseen card that could show first, with random others, and its chance."""
    firsts = np.flatnonzero(unseen) + FIRST_CARD
    cards = np.repeat(firsts, unseen[unseen > 0]).astype(np.int8)
    draws = rng.permuted(np.tile(cards, (len(firsts), 1)), axis=1)
    draws[np.arange(len(draws)), (draws == firsts[:, None]).argmax(axis=1)] = draws[:, 0]
    draws[:, 0] = firsts
    return draws[:, :COLUMNS].copy(), unseen[unseen > 0] / len(cards)


class Student:
    """Studies one-suit positions, and keeps the lessons."""

    def __init__(self, planner: Planner, rng: np.random.Generator) -> None:
        self._planner, self._rng = planner, rng
        self.lessons: list[Array] = []

    def study(self, tables: Array) -> float:
        """A table, and those that follow. Gives how far its chance is below its λ-return."""
        planner = self._planner
        take_table(planner.workspaces, planner.evaluators, tables)
        kind = planner.search_real(NO_PLAN, planner.budget.usual)
        if kind == NO_END or not HOPELESS < planner.chance < chance_of(SURE_LOG_ODDS):
            return 0.0
        (ends, lessons), (other_ends, other_lessons) = self._pick(kind), self._pick(1 - kind)
        if len(other_ends) and other_ends["log_odds"][0] > ends["log_odds"][0] - OTHER_KIND_WITHIN:
            self._look_ahead(1 - kind, other_ends, other_lessons)
        draws, odds, chances = self._look_ahead(kind, ends, lessons)

        wanted = odds * (chances * (1 - chances) + LEAST_DOUBT)
        wanted /= wanted.sum()
        count = 1 if kind == BEFORE_CARD else DEALS_FOLLOWED[planner.position["deals_left"]]
        followed = self._rng.choice(len(draws), count, replace=False, p=wanted)
        next_tables = np.zeros((count, 1), tables.dtype)
        for draw, table in zip(draws[followed], next_tables, strict=True):
            _table_after(planner.workspaces, planner.evaluators, ends, draw, table)
        weights = np.minimum(odds / wanted, MOST_WEIGHT)[followed]
        lessons["targets"] += TRACE_DECAY * np.mean(weights * list(map(self.study, next_tables)))
        return float(lessons["targets"][0, 0] - lessons["chance"][0])

    def _pick(self, kind: int) -> tuple[Array, Array]:
        ends, lessons = np.zeros(SIBLINGS, CANDIDATE), np.zeros(1, LESSON)
        planner, seed = self._planner, int(self._rng.integers(2**62))
        _pick_ends(planner.workspaces, planner.evaluators, kind, seed, ends, lessons)
        lessons["chance"] = chance_of(ends["log_odds"][0])
        return ends[: lessons["count"][0]], lessons

    def _look_ahead(self, kind: int, ends: Array, lessons: Array) -> tuple[Cards, Chances, Chances]:
        """Set the targets. Gives the draws, their odds, and the first end's chance after each."""
        planner = self._planner
        unseen, count = planner.position["unseen"], DEALS_DRAWN[planner.position["deals_left"]]
        if kind == BEFORE_CARD:
            draws, odds = rank_draws(unseen, self._rng)
        else:
            draws = random_draws(unseen, int(self._rng.integers(2**62)), count)
            odds = np.full(count, 1 / count)
        chances = planner.search_after(ends, draws, planner.budget.after(kind))
        lessons["targets"][0, : len(ends)] = chances @ odds
        self.lessons.append(lessons)
        return draws, odds, chances[0]
