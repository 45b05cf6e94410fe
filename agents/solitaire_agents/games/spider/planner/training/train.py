"""The training stages, and the loop that plays a game and then takes a gradient step."""

import io
import sys
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel

from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.training.loss import Game, loss_of
from solitaire_agents.games.spider.planner.training.model import ValueNetwork
from solitaire_agents.games.spider.planner.training.selfplay import SelfPlay, play_for_samples
from solitaire_agents.games.spider.planner.training.tuning import tuned, untuned_weights
from solitaire_agents.games.spider.planner.value.features import BLOCKS
from solitaire_agents.games.spider.planner.value.network import Network
from solitaire_agents.games.spider.planner.value.weights import Weights, save_weights, weights_path
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, positive_number, whole_number


class Stage(NamedTuple):
    """Makes one weights file, starting from the network of the stage before."""

    suits: int
    rounds: int
    effort: float
    # So many first rounds have a small effort, no luck taken out, and no guidance by the network.
    quick_rounds: int = 0
    # Nine games in ten stop once their chance is this near to 0 or 1.
    decided: float = 0.01
    # One suit is so easy that losses need help, so a game starts after up to so many deals.
    max_handicap: int = 0


# Small searches, and one candidate, which leaves expectimax out.
CONFIG = Config(
    nodes=3000,
    nodes_before_deal=6000,
    nodes_after_card=200,
    nodes_after_deal=800,
    last_chance_nodes=30_000,
    card_candidates=1,
    deal_candidates=1,
    leaf_margin=14,
)
TRAINING_STAGES = (
    Stage(4, 60, 1, quick_rounds=25),
    Stage(2, 16, 0.7),
    Stage(1, 20, 0.3, decided=0.003, max_handicap=4),
)
QUICK_EFFORT = 0.3
GAMES_PER_ROUND = 500
GAMES_PER_STEP = 6  # One step follows each game.
GAMES_REMEMBERED = 5000
TUNING_GAMES, TUNING_STEPS = 200, 200
DEALS_PER_STAGE = 2**30


def running_mean(mean: Tensor, new: Tensor, steps: Tensor | int) -> Tensor:
    """Over about the last eighth of the steps, up to 2,000."""
    return mean.lerp(new, 1 / min(int(steps) / 8 + 1, 2000))


class Learner:
    """The network, its optimiser, and the running mean of its weights, which is what plays."""

    def __init__(self, model: ValueNetwork) -> None:
        self.model = model
        # The epsilon is large, so that a rare feature moves by its evidence and not by a full step.
        self.optimizer = torch.optim.AdamW(model.parameters(), 2e-3, eps=0.5, weight_decay=0.03)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer, lambda step: (1 + step / 4000) ** -0.5
        )
        self.average = AveragedModel(model, avg_fn=running_mean)

    def step(self, games: list[Game], suits: int, warming_up: bool) -> None:
        self.optimizer.zero_grad()
        for game in games:
            loss_of(self.model, game, suits, warming_up).backward()
        self.optimizer.step()
        self.schedule.step()
        self.average.update_parameters(self.model)

    def mean_model(self) -> ValueNetwork:
        assert isinstance(self.average.module, ValueNetwork)
        return self.average.module

    def weights(self, guides: bool = True) -> Weights:
        weights = untuned_weights()
        weights["heuristic"]["trust"] *= guides
        weights["network"] = self.mean_model().export()
        return weights

    def save(self, path: Path, settings: str) -> None:
        states, file = {name: part.state_dict() for name, part in vars(self).items()}, io.BytesIO()
        torch.save(states | {"settings": settings}, file)
        write_whole(path, file.getvalue())

    def load(self, path: Path, settings: str) -> None:
        states = torch.load(path, weights_only=True)
        if states["settings"] != settings:
            raise InputError(
                f"{path} is of other settings or another network; write to another folder"
            )
        for name, part in vars(self).items():
            part.load_state_dict(states[name])


def run_stage(
    stage: Stage, model: ValueNetwork, folder: Path, seed: int, scale: float
) -> ValueNetwork:
    """Train the model on, write the stage's weights, and return the model that they hold."""
    env = SolitaireEnv(f"Spider-{stage.suits}Suit-v0", obs_type="cards")
    first_deal = (
        DEAL_SETS["train"][0]
        + (len(TRAINING_STAGES) * seed + TRAINING_STAGES.index(stage)) * DEALS_PER_STAGE
    )
    path, settings = (
        weights_path(stage.suits, folder),
        repr((stage, CONFIG, seed, scale, model, list(BLOCKS), Network.dtype)),
    )
    learner, checkpoint = Learner(model), path.with_suffix(".checkpoint")
    if checkpoint.exists():
        learner.load(checkpoint, settings)
    planner = Planner(stage.suits, untuned_weights(), CONFIG)
    memory: deque[Game] = deque(maxlen=GAMES_REMEMBERED)
    games = max(1, round(GAMES_PER_ROUND * scale))

    for number in range(learner.schedule.last_epoch // games, stage.rounds):
        rng, wins = np.random.default_rng([first_deal, number]), 0.0
        # The heuristic plays the very first round alone.
        warming_up = number == 0 and stage == TRAINING_STAGES[0]
        quick = number < stage.quick_rounds
        effort = QUICK_EFFORT if quick else stage.effort
        for index in range(number * games, (number + 1) * games):
            if not warming_up:
                planner.use(learner.weights(guides=not quick))
            # A handicap lasts for ten games, so that each has one played to the end.
            decade, place = divmod(index, 10)
            game = SelfPlay(planner, env, first_deal + index, decade % (stage.max_handicap + 1))
            decided = stage.decided if place else 0
            played = play_for_samples(planner, game, effort, decided, with_luck=not quick)
            memory.append(Game.of(played))
            wins += played.result - sum(played.lucks)
            some = [memory[at] for at in rng.integers(len(memory), size=GAMES_PER_STEP)]
            learner.step(some, stage.suits, warming_up)
        learner.save(checkpoint, settings)
        progress = f"round {number + 1} of {stage.rounds}: {wins / games:.1%} won"
        print(
            f"{path.stem}, {progress}, {time.process_time() / 60:.1f} CPU-minutes", file=sys.stderr
        )

    deals = range(first_deal, first_deal + max(1, round(TUNING_GAMES * scale)))
    steps = max(1, round(TUNING_STEPS * scale))
    save_weights(tuned(learner.weights(), stage.suits, env, deals, steps), path)
    return learner.mean_model()


def train(folder: Path, suits: int = 1, seed: int = 0, scale: float = 1) -> None:
    """Write the planner's weights to FOLDER: for four suits, then two, and so on down to SUITS.

    SCALE multiplies the number of games. Run again, a stopped command carries on from its last
    round, without its memory of earlier games.
    """
    if suits not in [stage.suits for stage in TRAINING_STAGES]:
        raise InputError(f"suits must be 1, 2 or 4, not {suits}")
    seed, scale = whole_number("seed", seed, 0, 2**30), positive_number("scale", scale, 1000)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    model = ValueNetwork()
    for stage in TRAINING_STAGES:
        if stage.suits >= suits:
            model = run_stage(stage, model, folder, seed, scale)
