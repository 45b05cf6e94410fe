"""Which positions become puzzles."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from solitaire_agents.interface.analyst import Row
from solitaire_agents.language.prompts import legal_moves
from solitaire_agents.registry.analysts import make_analyst, scale_of
from solitaire_agents.registry.descriptions import description_of
from solitaire_agents.registry.factories import make, make_from
from solitaire_envs import Simulator, text
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

NOISE = 0.05  # The share of random moves in the games.
MIN_MOVES, MAX_BEST_SHARE = 4, 0.5
DIFFICULTIES = {"easy": 4, "medium": 2, "hard": 1}  # The least lead of each, in `min_lead`s.
# The shares of a set, give or take a puzzle, that each cheap rule may solve.
MAX_SOLVED = {"first move": 0.25, "last move": 0.25, "greedy": 1 / 3, "random": 0.38}
MAX_DIFFICULTY_SHARE, MAX_STAGE_SHARE = 0.5, 0.4


class Puzzle(NamedTuple):
    position: str
    best: str
    moves: list[str]
    values: list[float]
    stage: str
    difficulty: str


def select(env_id: str, deals: Iterable[int]) -> Iterator[Puzzle]:
    """At most one from each stage of each game. Any first part of them is as balanced as all."""
    selector = _Selector(env_id)
    for deal in deals:
        yield from selector.puzzles_of(deal)


class _Selector:
    def __init__(self, env_id: str) -> None:
        if (rules := description_of(env_id).puzzles) is None:
            raise InputError(f"{env_id} has no puzzles: its GameDescription has no rules for them")
        self._env_id, self._rules, self._stages = env_id, rules, scale_of(env_id).stages
        self._env = gym.make(env_id, obs_type="cards")
        self._simulator = Simulator(env_id, obs_type="cards")
        self._greedy = make("greedy", env_id)
        quickly = {"effort": rules.efforts[0]} if rules.player == "planner" else {}
        self._player = make_from(rules.player, env_id, 0, quickly)
        self._analysts = [make_analyst(env_id, {"effort": effort}) for effort in rules.efforts]
        self._quick = self._analysts[0]
        self._max_shares = (
            MAX_SOLVED
            | dict.fromkeys(DIFFICULTIES, MAX_DIFFICULTY_SHARE)
            | dict.fromkeys(self._stages, max(MAX_STAGE_SHARE, 1 / len(self._stages)))
        )
        self._count, self._totals = 0, Counter[str]()

    def puzzles_of(self, deal: int) -> Iterator[Puzzle]:
        random, closed = np.random.default_rng(deal), set(self._rules.skipped_stages)
        positions = list(
            {seen.tobytes(): (seen, m) for seen, m in self._play(deal, random)}.values()
        )
        for index in random.permutation(len(positions)):
            seen, mask = positions[index]
            stage = self._quick.stage(seen)
            if stage in closed or not self._has_room({self._stages[stage]: 1}):
                continue
            if self._is_promising(seen, mask) and (puzzle := self._puzzle(seen, mask, stage)):
                closed.add(stage)
                yield puzzle

    def _play(self, deal: int, random: np.random.Generator) -> Iterator[tuple[Row, Row]]:
        """A game's positions until it is hopeless. While far ahead, it is played at random."""
        seen, info = self._env.reset(options={"deal": deal})
        (low, high), stage, ended = self._rules.in_doubt, None, False
        while not ended:
            mask, first = info["action_mask"], stage is None
            if stage != (stage := self._quick.stage(seen)):
                (value,) = self._quick.estimate(seen[None])
                if value < low:
                    return
            yield seen, mask
            if first or (value <= high and random.random() > NOISE):
                (action,) = self._player.act(seen[None], mask[None], np.array([first]))
            else:
                action = random.choice(np.flatnonzero(mask))
            seen, _, over, truncated, info = self._env.step(action)
            ended = over or truncated

    def _is_promising(self, seen: Row, mask: Row) -> bool:
        if not MIN_MOVES <= mask.sum() <= self._rules.max_moves or self._can_undo(seen):
            return False
        low, high = self._rules.in_doubt
        return low <= self._quick.estimate(seen[None])[0] <= high

    def _can_undo(self, seen: Row) -> bool:
        """A move that can be taken back is as good as the best, so a model could learn to idle."""
        states = self._simulator.from_observations(seen[None], seed=0)
        for _ in range(2):
            parents, actions = np.nonzero(states.masks)
            states, _ = self._simulator.step(states[parents], actions)
        return bool((self._simulator.observe(states) == seen).all(axis=1).any())

    def _puzzle(self, seen: Row, mask: Row, stage: int) -> Puzzle | None:
        """If the position makes one that the set has room for, which then counts it."""
        legal, bests = np.flatnonzero(mask), []
        (greedy,) = self._greedy.act(seen[None], mask[None], np.array([True]))
        for analyst in self._analysts:
            action_values, lines = analyst.analyse(seen, mask)
            values = action_values[legal].round(4)
            bests.append(best := values == values.max())
            solved = best[0], best[-1], best[legal == greedy].item(), best.mean()
            counts = dict(zip(MAX_SOLVED, map(float, solved), strict=True))
            if best.mean() > MAX_BEST_SHARE or not self._has_room(counts):
                return None
            if (lead := _lead(values) / self._rules.min_lead) < 1:
                return None
        difficulty = next(name for name, least in DIFFICULTIES.items() if lead >= least)
        counts |= {difficulty: 1, self._stages[stage]: 1}
        if (bests[-1] != bests[-2]).any() or not self._has_room(counts):
            return None
        self._count += 1
        self._totals.update(counts)
        return Puzzle(
            text.describe(self._env_id, seen),
            text.move_name(self._env_id, seen, lines[0].actions[0]),
            legal_moves(self._env_id, seen, mask),
            values.tolist(),
            self._stages[stage],
            difficulty,
        )

    def _has_room(self, counts: dict[str, float]) -> bool:
        return all(
            self._totals[name] + count <= self._max_shares[name] * (self._count + 1) + 1
            for name, count in counts.items()
        )


def _lead(values: Array) -> float:
    """Of the best moves over all others."""
    second, best = np.unique(values)[-2:]
    return best - second
