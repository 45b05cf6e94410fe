"""The review of one game: what each decision lost, and what each new card brought."""

import zlib
from dataclasses import dataclass

import numpy as np

from solitaire_agents.interface.analyst import Line, Scale
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.records.positions import Positions, positions_of
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs.for_agents import DEAL_SETS

SAMPLED_OPENINGS = 32


@dataclass(frozen=True)
class Decision:
    """An action that could not be taken back. No other loses anything.

    Attributes:
        step: its place among the game's actions, from 0.
        stage: the part of the game, as a place in `Scale.stages`.
        value: of the position before it.
        loss: that value, less the value after it and before any new card.
        luck: what the new cards then added to the value; `None` if none showed.
        better: the planner's line, if the loss is that of a mistake.
    """

    step: int
    stage: int
    value: float
    loss: float
    luck: float | None
    better: Line | None


@dataclass(frozen=True)
class GameReview:
    """A recorded game, valued.

    Attributes:
        game: its `GameRecord`.
        result: 1 for a win and 0 otherwise in Spider; the score in Poker Slide.
        opening_luck: the value of its first position, less the mean over deals; 0 for a given deck.
        decisions: its `Decision`s in order.
        forfeited: the value that it still had, above its result, if it was left unfinished.
    """

    game: GameRecord
    result: float
    opening_luck: float
    decisions: list[Decision]
    forfeited: float

    @property
    def luck(self) -> float:
        """Of the opening and of every card after it."""
        return self.opening_luck + sum(decision.luck or 0 for decision in self.decisions)

    @property
    def loss(self) -> float:
        """Of every decision, and what was forfeited."""
        return sum(decision.loss for decision in self.decisions) + self.forfeited

    @property
    def loss_per_decision(self) -> float:
        """The error rate. A weak player loses a whole game's value sooner, and not more of it."""
        return self.loss / max(len(self.decisions), 1)


class Reviewer:
    """Reviews verified games that were played under a header."""

    def __init__(self, header: Header, effort: float) -> None:
        from solitaire_envs.simulator import Simulator  # Loads numba.

        self._header = header
        self._analyst = make_analyst(header.env_id, {"effort": effort})
        # Without `no_repeats`, which is the player's own choice and so no excuse.
        self._simulator = Simulator(header.env_id, obs_type="cards", **header.rule_options)

    def luck(self, game: GameRecord) -> float:
        """The same as that of `review`, in about half the time."""
        positions = positions_of(self._header, game)
        return self._opening_luck(game, positions) + sum(
            luck or 0 for luck in self._card_luck(game, positions).values()
        )

    def review(self, game: GameRecord) -> GameReview:
        analyst, positions = self._analyst, positions_of(self._header, game)
        seen, lucks = positions.observations, self._card_luck(game, positions)
        masks = self._simulator.from_observations(seen, seed=0).masks
        result = result_of(analyst.scale, game)
        unfinished = positions.masks[-1].any()
        forfeited = (
            max(analyst.best_line(seen[-1], masks[-1]).value - result, 0) if unfinished else 0
        )

        decisions: list[Decision] = []
        for step in reversed(lucks):
            judged = analyst.judge(seen[step], masks[step], game.actions[step])
            if judged is None:
                continue
            value, played = judged
            # What the player went on to reach without a new card may beat what the analyst found.
            if lucks[step] is None and decisions:
                played = max(played, decisions[-1].value)
            loss = max(value - played, 0.0)
            is_mistake = loss >= analyst.scale.mistake
            better = analyst.best_line(seen[step], masks[step]) if is_mistake else None
            stage = analyst.stage(seen[step])
            decisions.append(Decision(step, stage, played + loss, loss, lucks[step], better))
        opening_luck = self._opening_luck(game, positions)
        return GameReview(game, result, opening_luck, decisions[::-1], forfeited)

    def _card_luck(self, game: GameRecord, positions: Positions) -> dict[int, float | None]:
        """By the step of each legal action. An illegal one changes nothing."""
        seen = positions.observations
        return {
            step: self._analyst.luck(seen[step], action, seen[step + 1])
            for step, action in enumerate(game.actions)
            if positions.masks[step, action]
        }

    def _opening_luck(self, game: GameRecord, positions: Positions) -> float:
        """Each game has a sample of its own, so that the samples' errors average out."""
        if game.deal is None:
            return 0.0
        opening, (first, count) = positions.observations[0], DEAL_SETS["train"]
        deals = first + np.random.default_rng(zlib.crc32(opening.tobytes())).integers(
            count, size=SAMPLED_OPENINGS
        )
        others = self._simulator.observe(self._simulator.deal(deals))
        values = self._analyst.estimate(np.vstack([opening, others]))
        return float(values[0] - values[1:].mean())


def result_of(scale: Scale, game: GameRecord) -> float:
    return float(game.won if scale.measure == "win" else game.score)
