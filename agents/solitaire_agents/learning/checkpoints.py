"""What happens between updates: progress, validation and checkpoints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from solitaire_agents.evaluation.clock import cpu_seconds
from solitaire_agents.evaluation.player import Job, Player
from solitaire_agents.learning import runs
from solitaire_agents.learning.agent import PolicyAgent
from solitaire_agents.learning.evaluator import prepare_to_play
from solitaire_agents.learning.models import TrainingEnvs, make_policy, tensors_of
from solitaire_agents.learning.settings import Settings
from solitaire_agents.learning.weights import BEST, PHASES, Weights
from solitaire_agents.records import Header
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS

Row = dict[str, float]
VALIDATION_SLOTS = 1000


class Checkpoints(BaseCallback):
    def __init__(
        self,
        model: BaseAlgorithm,
        envs: TrainingEnvs,
        settings: Settings,
        folder: Path,
        curve: list[Row],
        best_score: float,
        ancestors: list[dict[str, Any]],
        progress: Callable[[int, int], None],
        on_checkpoint: Callable[[Row], None],
    ) -> None:
        super().__init__()
        self.model, self._envs, self._settings, self._folder = model, envs, settings, folder
        self.curve, self._best_score, self._ancestors = curve, best_score, ancestors
        self._progress, self._on_checkpoint = progress, on_checkpoint
        # A copy, so that it breaks ties as the run will when it is an agent.
        self._validated = make_policy(settings)
        prepare_to_play(self._validated, settings)
        agent = PolicyAgent(self._validated, settings, seed=0)
        header = Header.of(settings.env_id, "validation", agent.env_kwargs)
        slots = min(settings.validation_games, VALIDATION_SLOTS)
        self._player = Player(Job(settings.env_id, header, agent, slots, None))
        self._seconds = {phase: curve[-1][f"{phase}_seconds"] if curve else 0 for phase in PHASES}
        self._since = cpu_seconds()

    def book(self, phase: str) -> None:
        """Put the CPU time since the last call down to `phase`, less what the envs took."""
        now = cpu_seconds()
        self._seconds["env"] += self._envs.seconds
        self._seconds[phase] += now - self._since - self._envs.seconds
        self._since, self._envs.seconds = now, 0.0

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self.book("update")
        steps, every = self.model.num_timesteps, self._settings.checkpoint_every
        saved = self.curve[-1]["steps"] if self.curve else 0
        # A warm start is worth keeping as it is. An untrained policy only stalls, at length.
        warm_start = not self.curve and (self._ancestors or self._settings.imitate)
        if warm_start or steps // every > saved // every:
            self._save()
        self._progress(min(steps, self._settings.steps), self._settings.steps)

    def _on_rollout_end(self) -> None:
        self.book("rollout")

    def _on_training_end(self) -> None:
        self.book("update")
        self._save()
        self._progress(self._settings.steps, self._settings.steps)

    def _save(self) -> None:
        policy, steps = self.model.policy, self.model.num_timesteps
        if not all(weight.isfinite().all() for weight in policy.parameters()):
            raise InputError(f"training diverged by step {steps:,}: try a lower learning_rate")
        results = self._validate()
        self.book("validation")
        seconds = {f"{phase}_seconds": round(self._seconds[phase], 2) for phase in PHASES}
        row = {"steps": steps, **results, "cpu_seconds": round(sum(seconds.values()), 2), **seconds}
        self.curve = curve = [*self.curve, row]
        folder = runs.writing_to(self._folder)
        # The best goes first, so that a kill between the two leaves no claim to a lost best.
        if row["mean_score"] >= self._best_score:
            self._best_score = row["mean_score"]
            best = Weights(self._settings, tensors_of(policy, False), curve, self._ancestors)
            best.write(folder / BEST)
        last = Weights(self._settings, tensors_of(policy, True), curve, self._ancestors)
        last.write(folder / runs.CHECKPOINT)
        runs.settle(self._folder)
        runs.write_curve(self._folder, last, with_picture=False)
        for name, value in results.items():
            self.logger.record(f"validation/{name}", value)
        self.logger.dump(steps)
        self._on_checkpoint(row)
        self.book("validation")

    def _validate(self) -> Row:
        self._validated.load_state_dict(self.model.policy.state_dict())
        first, slots = DEAL_SETS["validation"][0], self._player.job.slots
        deals = range(first, first + self._settings.validation_games)
        batches = (self._player.play(deals[at : at + slots]) for at in range(0, len(deals), slots))
        results = [(game.won, game.score) for batch in batches for game in batch.games]
        win_rate, mean_score = np.mean(results, axis=0).tolist()
        return {"win_rate": win_rate, "mean_score": mean_score}
