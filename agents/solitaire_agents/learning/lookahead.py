"""The method of the agent `search`, on the public simulator alone, for a batch of any game.

A line is a sequence of actions that ends when a card shows. A beam search proposes lines, and
sequential halving chooses among them by their returns over guesses at what they show.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.learning.evaluator import Evaluator
from solitaire_envs import Simulator, States
from solitaire_envs.cards import FIRST_CARD, NO_CARD

# At effort 1: how many lines grow at each depth, and how many finished ones are compared.
BEAM_WIDTH, CANDIDATES = 4, 8
MAX_LINE_LENGTH = 16
FIRST_GUESSES = 4  # Each round of halving doubles them.
# Values are noisy, and the best of many is mostly noise. So a line also pays this share of the
# root's value for each unit of its log probability under the policy.
PRIOR_IN_BEAM, PRIOR_IN_CHOICE = 0.03, 0.005

Lines = NDArray[np.void]
LINE = np.dtype(
    [
        ("game", np.int64),
        ("actions", np.int64, (MAX_LINE_LENGTH,)),
        ("depth", np.int64),  # Of the last action.
        ("shown", np.int64),  # How many cards the last action shows.
        ("gain", np.float64),  # The discounted rewards before the last action.
        ("prior", np.float64),  # The log probability, times the size of the root's value.
        ("score", np.float64),
    ]
)


@dataclass(frozen=True)
class Lookahead:
    """`gamma` and `move_cost` are those that the network's values were learned under."""

    simulator: Simulator
    network: Evaluator
    gamma: float
    move_cost: float
    effort: float
    rollout: int

    def best_lines(
        self, roots: States, masks: NDArray[np.int8], seeds: NDArray[np.uint64]
    ) -> list[list[int]]:
        """For each running game, the actions to take. The first is one that `masks` allows."""
        unseen = self.simulator.unseen(roots).reshape(len(roots), -1)
        lines, states = self._propose(roots, masks, unseen.sum(axis=1))
        lines = self._choose(lines, states, unseen, seeds)
        return [line["actions"][: line["depth"] + 1].tolist() for line in lines]

    def _propose(self, states: States, masks: NDArray, hidden: NDArray) -> tuple[Lines, States]:
        """The candidates, and the positions before their last actions."""
        simulator, observations = self.simulator, self.simulator.observe(states)
        width, candidates = (math.ceil(self.effort * size) for size in (BEAM_WIDTH, CANDIDATES))
        beam = np.zeros(len(states), LINE)
        beam["game"] = np.arange(len(states))
        leaves, leaf_states = beam[:0], []
        for depth in range(MAX_LINE_LENGTH):
            log_probs, values = self.network.log_probs_and_values(observations, masks)
            if depth == 0:
                scales = np.abs(values) + 1
            parents, actions = masks.nonzero()
            games = beam["game"][parents]
            priors = beam["prior"][parents] + scales[games] * log_probs[parents, actions]
            scores = (beam["gain"] + self.gamma**depth * values)[parents] + PRIOR_IN_BEAM * priors
            # A line grows only while it would rank among the finished ones.
            ranks = _ranks(np.append(games, leaves["game"]), np.append(scores, leaves["score"]))
            best = (ranks[: len(games)] < candidates) & (_ranks(games, scores) < width)

            beam, states = beam[parents[best]], states[parents[best]]
            beam["actions"][:, depth], beam["depth"] = actions[best], depth
            beam["prior"], beam["score"] = priors[best], scores[best]
            children, rewards = simulator.step(states, actions[best])
            beam["shown"] = hidden[beam["game"]] - simulator.unseen(children).sum(axis=(1, 2))
            ended = (beam["shown"] > 0) | children.over | (depth == MAX_LINE_LENGTH - 1)
            leaves = np.concatenate([leaves, beam[ended]])
            leaf_states.append(states[ended])

            beam["gain"] += self.gamma**depth * (rewards - self.move_cost)
            observations = simulator.observe(children)
            # Of the lines that reach one position, the best comes last and stays.
            rising = [row for row in beam["score"].argsort(kind="stable") if not ended[row]]
            rows = [*{(beam["game"][r], observations[r].tobytes()): r for r in rising}.values()]
            if not rows:
                break
            beam, states, observations = beam[rows], children[rows], observations[rows]
            masks = states.masks
        best = _ranks(leaves["game"], leaves["score"]) < candidates
        return leaves[best], States.concatenate(leaf_states)[best]

    def _choose(self, lines: Lines, states: States, unseen: NDArray, seeds: NDArray) -> Lines:
        """Each game's best line. Lines are compared on the same guesses: common random numbers."""
        # Guess `i` turns up the `i`th of the shuffled unseen cards, so no card comes up twice.
        hidden = unseen.sum(axis=1)
        cards = np.zeros((len(seeds), hidden.max() + 1), np.int8)
        for game, seed in enumerate(seeds):
            codes = FIRST_CARD + np.arange(unseen.shape[1]).repeat(unseen[game])
            cards[game, : hidden[game]] = np.random.default_rng(seed).permutation(codes)

        totals, done, wanted = np.zeros(len(lines)), 0, FIRST_GUESSES
        keep = math.ceil(self.effort * CANDIDATES)
        while keep > 1:
            counts = np.where(lines["shown"] > 0, hidden[lines["game"]], 1).clip(max=wanted)
            rows, guesses = (np.arange(done, wanted) < counts[:, None]).nonzero()
            games, guesses = lines["game"][rows], guesses + done
            draws = seeds[games] + guesses.astype(np.uint64)
            worlds = self.simulator.resample_hidden(states[rows], draws)
            turns_up = np.where(lines["shown"][rows] == 1, cards[games, guesses], NO_CARD)
            actions = lines["actions"][rows, lines["depth"][rows]]
            totals += np.bincount(rows, self._roll_out(worlds, actions, turns_up), len(lines))
            scores = lines["gain"] + self.gamma ** lines["depth"] * totals / counts
            keep, done, wanted = math.ceil(keep / 2), wanted, 2 * wanted
            best = _ranks(lines["game"], scores + PRIOR_IN_CHOICE * lines["prior"]) < keep
            lines, states, totals = lines[best], states[best], totals[best]
        return lines[lines["game"].argsort()]

    def _roll_out(self, states: States, actions: NDArray, turns_up: NDArray | None) -> NDArray:
        """The return of the actions, of the policy's next few, and of the value from there."""
        returns = np.zeros(len(states))
        if not len(states):
            return returns
        for depth in range(self.rollout + 1):
            costs = self.move_cost * ~states.over
            states, rewards = self.simulator.step(states, actions, turns_up)
            returns += self.gamma**depth * (rewards - costs)
            seen = self.simulator.observe(states), states.masks
            if depth < self.rollout:
                actions, turns_up = self.network.log_probs_and_values(*seen)[0].argmax(axis=1), None
        values = self.network.values(*seen) * ~states.over
        return returns + self.gamma ** (self.rollout + 1) * values


def _ranks(games: NDArray[np.int64], scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """The place of each score among those of its game: 0 for the highest."""
    order = np.lexsort((-scores, games))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - games[order].searchsorted(games[order])
    return ranks
