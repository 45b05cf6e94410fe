"""The training stages, and the loop that plays a game and then takes a gradient step."""

import hashlib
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
from solitaire_agents.games.spider.planner.value.weights import (
    Weights,
    load_weights,
    save_weights,
    weights_path,
)
from solitaire_agents.games.spider.search.heuristic import Heuristic
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, positive_number, whole_number


class Stage(NamedTuple):
    """Makes one weights file."""

    suits: int
    rounds: int
    effort: float
    rate: float = 2e-3  # The optimiser's, at first.
    measures_luck: bool = False  # That needs a network that has learned something.
    # Nine games in ten stop once their chance is this near to 0 or 1.
    decided: float = 0.01
    # One suit is so easy that losses need help, so a game starts after up to so many deals.
    max_handicap: int = 0


CONFIG = Config(
    nodes=3000,
    nodes_before_deal=6000,
    nodes_after_card=200,
    nodes_after_deal=800,
    last_chance_nodes=30_000,
    leaf_margin=14,
)
FIRST_STAGES = (
    Stage(4, 25, 0.4),
    Stage(2, 6, 0.3),
    Stage(1, 50, 0.3, decided=0.005, max_handicap=4),
)
REFINING_STAGES = (
    Stage(4, 28, 1, 1e-3, measures_luck=True),
    Stage(2, 16, 0.7, 1e-3, measures_luck=True),
    Stage(1, 16, 0.5, 1e-3, measures_luck=True, decided=0.003, max_handicap=4),
)
GAMES_PER_ROUND = 500
GAMES_PER_STEP = 6  # One step follows each game.
GAMES_REMEMBERED = 5000
TUNING_GAMES, TUNING_STEPS = 200, 300
DEALS_PER_STAGE = 2**30


def running_mean(mean: Tensor, new: Tensor, steps: Tensor | int) -> Tensor:
    """Over about the last eighth of the steps, up to 2,000."""
    return mean.lerp(new, 1 / min(int(steps) / 8 + 1, 2000))


class Learner:
    """The network, its optimiser, and the running mean of its weights, which is what plays."""

    def __init__(self, model: ValueNetwork, rate: float) -> None:
        self.model = model
        # The epsilon is large, so that a rare feature moves by its evidence and not by a full step.
        self.optimizer = torch.optim.AdamW(model.parameters(), rate, eps=0.5, weight_decay=0.03)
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

    def weights(self, heuristic: Heuristic) -> Weights:
        assert isinstance(self.average.module, ValueNetwork)
        return np.array([(heuristic, self.average.module.export())], Weights.dtype)[0]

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


def run_stage(stage: Stage, start: Weights | None, path: Path, seed: int, scale: float) -> Weights:
    """Train on from `start`, or from nothing, and write the result with its heuristic tuned.

    Returns it as it was before the tuning.
    """
    env = SolitaireEnv(f"Spider-{stage.suits}Suit-v0", obs_type="cards")
    stages = [*FIRST_STAGES, *REFINING_STAGES]
    first_deal = (
        DEAL_SETS["train"][0] + (len(stages) * seed + stages.index(stage)) * DEALS_PER_STAGE
    )
    model = ValueNetwork() if start is None else ValueNetwork.of(start["network"])
    weights = untuned_weights() if start is None else start
    digest = hashlib.sha256(np.array([weights]).tobytes()).hexdigest()
    settings = repr((stage, CONFIG, seed, scale, digest, list(BLOCKS), Network.dtype))
    learner, checkpoint = Learner(model, stage.rate), path.with_suffix(".checkpoint")
    if checkpoint.exists():
        learner.load(checkpoint, settings)
    planner, heuristic = Planner(stage.suits, weights, CONFIG), weights["heuristic"]
    memory: deque[Game] = deque(maxlen=GAMES_REMEMBERED)
    games = max(1, round(GAMES_PER_ROUND * scale))

    for number in range(learner.schedule.last_epoch // games, stage.rounds):
        rng, wins = np.random.default_rng([first_deal, number]), 0.0
        warming_up = number == 0 and start is None  # The heuristic plays this round alone.
        for index in range(number * games, (number + 1) * games):
            if not warming_up:
                planner.use(learner.weights(heuristic))
            # A handicap lasts for ten games, so that each has one played to the end.
            decade, place = divmod(index, 10)
            game = SelfPlay(planner, env, first_deal + index, decade % (stage.max_handicap + 1))
            decided = stage.decided if place else 0
            played = play_for_samples(planner, game, stage.effort, decided, stage.measures_luck)
            memory.append(Game.of(played))
            wins += played.result - sum(played.lucks)
            # A full step on only a few games would learn them by heart.
            count = min(GAMES_PER_STEP, 1 + len(memory) // 50)
            some = [memory[at] for at in rng.integers(len(memory), size=count)]
            learner.step(some, stage.suits, warming_up)
        learner.save(checkpoint, settings)
        progress = f"round {number + 1} of {stage.rounds}: {wins / games:.1%} won"
        progress += ", less luck" * stage.measures_luck
        minutes = time.process_time() / 60
        print(f"{path.stem}, {progress}, {minutes:.1f} CPU-minutes", file=sys.stderr)

    deals = range(first_deal, first_deal + max(1, round(TUNING_GAMES * scale)))
    steps = max(1, round(TUNING_STEPS * scale))
    save_weights(tuned(learner.weights(heuristic), stage.suits, env, deals, steps), path)
    return learner.weights(heuristic)


def train(
    folder: Path,
    suits: int | None = None,
    start: Path | None = None,
    seed: int = 0,
    scale: float = 1,
) -> None:
    """Write first weights to FOLDER: for four suits, then two, and so on down to SUITS or one.

    With START, a weights file for SUITS, write a refinement of that one instead. SCALE multiplies
    the number of games. Run again, a stopped command carries on from its last round, without its
    memory of earlier games.
    """
    if suits is None and start is not None:
        raise InputError(f"start needs suits: the number that {start} is to be refined for")
    suits = 1 if suits is None else suits
    if suits not in [stage.suits for stage in FIRST_STAGES]:
        raise InputError(f"suits must be 1, 2 or 4, not {suits}")
    seed, scale = whole_number("seed", seed, 0, 2**29), positive_number("scale", scale, 1000)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    if start is None:
        weights, stages = None, [stage for stage in FIRST_STAGES if stage.suits >= suits]
    elif start.resolve() == weights_path(suits, folder).resolve():
        raise InputError(f"the result would replace {start}; write to another folder")
    else:
        weights, stages = load_weights(start), [s for s in REFINING_STAGES if s.suits == suits]
    for stage in stages:
        weights = run_stage(stage, weights, weights_path(stage.suits, folder), seed, scale)
