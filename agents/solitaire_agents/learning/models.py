"""From settings to SB3's objects, and from those to tensors and back."""

import functools
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from solitaire_agents.evaluation.clock import cpu_seconds
from solitaire_agents.learning.own_policies import NetworkPolicy
from solitaire_agents.learning.policies import policy_class
from solitaire_agents.learning.settings import ALGORITHMS, Settings
from solitaire_agents.learning.weights import OPTIMIZER, POLICY, Weights
from solitaire_agents.storage.tensor_files import MAX_FILE_BYTES
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game, one_of
from solitaire_envs.sb3 import make_vec_env

MIN_RATE = 0.02  # Of the full learning rate.
MAX_POLICY_BYTES = MAX_FILE_BYTES // 4  # A checkpoint also holds the optimizer's moments.


class TrainingEnvs(VecEnvWrapper):
    """Charges `move_cost` a step, and counts the CPU time that the envs take."""

    def __init__(self, envs: VecEnv, move_cost: float) -> None:
        super().__init__(envs)
        self.move_cost, self.seconds = move_cost, 0.0

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        began = cpu_seconds()
        observations, rewards, dones, infos = self.venv.step_wait()
        self.seconds += cpu_seconds() - began
        return observations, rewards - self.move_cost, dones, infos

    def env_method(self, *arguments: Any, **keywords: Any) -> Any:
        began = cpu_seconds()
        result = self.venv.env_method(*arguments, **keywords)
        self.seconds += cpu_seconds() - began
        return result


def seed_for(*parts: int) -> int:
    """A seed far from that of any other parts, since a batch also uses the seeds after its own."""
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


def choose_device(name: str) -> torch.device:
    gpus = []
    if (accelerator := torch.accelerator.current_accelerator(check_available=True)) is not None:
        numbered = (f"{accelerator.type}:{n}" for n in range(torch.accelerator.device_count()))
        gpus = [accelerator.type, *numbered]
    one_of("on this machine, the device", name, ["cpu", "auto", *gpus])
    return torch.device([*gpus, "cpu"][0] if name == "auto" else name)


def make_model(
    settings: Settings, steps_done: int, device: torch.device
) -> tuple[BaseAlgorithm, TrainingEnvs]:
    tuning = settings.tuning
    games = make_vec_env(settings.env_id, tuning["n_envs"], **settings.training_env_kwargs)
    envs = TrainingEnvs(games, tuning["move_cost"])

    def learning_rate(share_left: float) -> float:
        """Level for the first half of the run, and falling in the second."""
        return tuning["learning_rate"] * min(1, max(MIN_RATE, 2 * share_left))

    policy, policy_kwargs = _policy_of(settings)
    model = ALGORITHMS[settings.algo](
        policy,
        VecMonitor(envs),
        policy_kwargs=policy_kwargs,
        seed=seed_for(settings.seed, steps_done),
        device=device,
        **settings.algorithm_kwargs | {"learning_rate": learning_rate},
    )
    model.num_timesteps = steps_done
    return model, envs


def make_policy(settings: Settings) -> BasePolicy:
    """An untrained policy of the kind that `settings` train."""
    game = load_game(settings.env_id)
    observations = game.observations[settings.env_kwargs["obs_type"]].layout.space()
    policy, policy_kwargs = _policy_of(settings)
    if settings.algo == "q-lambda":
        policy_kwargs["q_learning"] = True
    # Its first weights are about to be replaced: leave the caller's random numbers alone.
    with torch.random.fork_rng(devices=[]):
        actions = gym.spaces.Discrete(game.actions)
        try:
            return policy(observations, actions, lambda _: 0.0, **policy_kwargs)
        except TypeError as error:
            if settings.own_class is None:
                raise
            raise InputError(
                f"{settings.policy} cannot be made with policy_kwargs={settings.policy_kwargs}: "
                f"{error}"
            ) from error


def _policy_of(settings: Settings) -> tuple[Any, dict[str, Any]]:
    if own_class := settings.own_class:
        if issubclass(own_class, BasePolicy):
            return own_class, settings.policy_kwargs
        layout = load_game(settings.env_id).observations[settings.env_kwargs["obs_type"]].layout
        make_network = functools.partial(own_class, **settings.policy_kwargs)
        return NetworkPolicy, {"layout": layout, "make_network": make_network}
    if settings.policy == "mlp":
        return ALGORITHMS[settings.algo].policy_aliases["MlpPolicy"], {}
    return policy_class(settings.env_id, settings.policy), settings.policy_kwargs


def check_storable(policy: BasePolicy) -> None:
    """Refuse a user's policy whose weights could not be written, or not be read again."""
    tensors = policy.state_dict()
    for name, tensor in tensors.items():
        if tensor.dtype == torch.bfloat16 or not tensor.isfinite().all():
            raise InputError(
                f"the policy's {name} cannot be stored, since it is bfloat16 or not finite; "
                "register a constant with persistent=False"
            )
    if sum(tensor.nbytes for tensor in tensors.values()) > MAX_POLICY_BYTES:
        raise InputError(f"the policy is over the limit of {MAX_POLICY_BYTES:,} bytes of weights")


def tensors_of(policy: BasePolicy, with_optimizer: bool) -> dict[str, torch.Tensor]:
    tensors = {POLICY + name: tensor for name, tensor in policy.state_dict().items()}
    if with_optimizer:
        for index, state in policy.optimizer.state_dict()["state"].items():
            tensors |= {f"{OPTIMIZER}{index}.{name}": tensor for name, tensor in state.items()}
    return {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}


def restore_optimizer(policy: BasePolicy, weights: Weights) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in weights.part(OPTIMIZER).items():
        index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensor
    policy.optimizer.load_state_dict(policy.optimizer.state_dict() | {"state": state})
