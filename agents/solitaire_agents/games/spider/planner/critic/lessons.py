"""Games that seek out doubt, and the lessons that the critic learns from them.

Most one-suit games are won with ease and teach nothing. These go on with those drawn cards that
leave the game most in doubt, so they use no more of a training deal than the cards that it shows.
"""

from typing import NamedTuple

import numpy as np

from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.budget import Budget
from solitaire_agents.games.spider.planner.candidates import CANDIDATE, queue_ends
from solitaire_agents.games.spider.planner.critic.review import SURE_LOG_ODDS
from solitaire_agents.games.spider.planner.critic.sketch import SKETCH, sketch_node
from solitaire_agents.games.spider.planner.ends import evaluate_node
from solitaire_agents.games.spider.planner.expectation import Chances, random_draws
from solitaire_agents.games.spider.planner.network import chance_of
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD, LOG_ODDS_A_MOVE, NO_END, dequeue
from solitaire_envs.cards import FIRST_CARD, Cards
from solitaire_envs.compiled import draw_below, entry
from solitaire_envs.game import Array, record
from solitaire_envs.spider.actions import COLUMNS

SIBLINGS = 4
RARITY = 5  # Each sibling is picked from so many times as many ends as the one before.
OTHER_KIND_WITHIN = 0.3  # In log-odds.
HOPELESS = 0.01
LEAST_DOUBT = 0.002  # So that a draw which seems to decide the game is still followed at times.
TRACE_DECAY, MOST_WEIGHT = 0.8, 3

# Some ends of one search, all of one kind and the best first.
LESSON = record(
    ("count", np.int32),
    ("chance", np.float32),  # The first end's, at the time.
    ("targets", np.float32, (SIBLINGS,)),
    ("sketches", SKETCH, (SIBLINGS,)),
)
NO_PLAN = np.zeros(1, PLAN)[0]


class Course(NamedTuple):
    """How positions are studied."""

    budget: Budget
    # By the deals left: how many are drawn, and how many of those are followed.
    deals_drawn: tuple[int, ...]
    deals_followed: tuple[int, ...]
    # A followed draw gets a larger search than the others. Counting what that adds makes targets
    # noisier, but without it they hold for a player who overlooks much in rich positions.
    counts_larger_search: bool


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

    def __init__(self, searcher: Searcher, course: Course, rng: np.random.Generator) -> None:
        self._searcher, self._course, self._rng = searcher, course, rng
        self.lessons: list[Array] = []

    def study(self, tables: Array) -> tuple[float, float]:
        """A table, and those that follow. Gives its chance, and how far its λ-return is above."""
        searcher, course = self._searcher, self._course
        searcher.take(tables)
        kind = searcher.search_real(NO_PLAN, searcher.budget.usual)
        chance = searcher.chance
        if kind == NO_END or not HOPELESS < chance < chance_of(SURE_LOG_ODDS):
            return chance, 0.0
        (ends, lessons), (other_ends, other_lessons) = self._pick(kind), self._pick(1 - kind)
        if len(other_ends) and other_ends["log_odds"][0] > ends["log_odds"][0] - OTHER_KIND_WITHIN:
            self._look_ahead(1 - kind, other_ends, other_lessons)
        draws, odds, chances = self._look_ahead(kind, ends, lessons)

        wanted = odds * (chances * (1 - chances) + LEAST_DOUBT)
        wanted /= wanted.sum()
        count = 1 if kind == BEFORE_CARD else course.deals_followed[searcher.position["deals_left"]]
        followed = self._rng.choice(len(draws), count, replace=False, p=wanted)
        next_tables = [searcher.table_after(ends, draw) for draw in draws[followed]]
        weights = np.minimum(odds / wanted, MOST_WEIGHT)[followed]
        next_chances, surpluses = np.transpose(list(map(self.study, next_tables)))
        lessons["targets"] += TRACE_DECAY * np.mean(weights * surpluses)
        if course.counts_larger_search:
            lessons["targets"] += np.mean(weights * (next_chances - chances[followed]))
        return chance, float(lessons["targets"][0, 0] - lessons["chance"][0])

    def _pick(self, kind: int) -> tuple[Array, Array]:
        ends, lessons = np.zeros(SIBLINGS, CANDIDATE), np.zeros(1, LESSON)
        searcher, seed = self._searcher, int(self._rng.integers(2**62))
        _pick_ends(searcher.workspaces, searcher.evaluators, kind, seed, ends, lessons)
        lessons["chance"] = chance_of(ends["log_odds"][0])
        return ends[: lessons["count"][0]], lessons

    def _look_ahead(self, kind: int, ends: Array, lessons: Array) -> tuple[Cards, Chances, Chances]:
        """Set the targets. Gives the draws, their odds, and the first end's chance after each."""
        searcher = self._searcher
        unseen = searcher.position["unseen"]
        count = self._course.deals_drawn[searcher.position["deals_left"]]
        if kind == BEFORE_CARD:
            draws, odds = rank_draws(unseen, self._rng)
        else:
            draws = random_draws(unseen, int(self._rng.integers(2**62)), count)
            odds = np.full(count, 1 / count)
        chances = searcher.search_after(ends, draws, searcher.budget.after(kind))
        lessons["targets"][0, : len(ends)] = chances @ odds
        self.lessons.append(lessons)
        return draws, odds, chances[0]
