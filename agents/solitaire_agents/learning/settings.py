"""Everything that decides what a run learns, checked before any work is done."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO

from solitaire_agents.learning.defaults import default_tuning
from solitaire_agents.learning.policies import MAX_WIDTH, policy_class
from solitaire_agents.learning.q_lambda import QLambda
from solitaire_agents.learning.raw import MAX_TEMPERATURE
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, finite_number, flag, one_of, whole_number

ALGORITHMS: dict[str, Any] = {
    "maskable-ppo": MaskablePPO,
    "ppo": PPO,
    "a2c": A2C,
    "dqn": DQN,
    "q-lambda": QLambda,
}
POLICIES = ("game", "raw", "mlp")
CHECKPOINTS = 10
VALIDATION_GAMES = 500
MAX_STEPS = 10**12
MAX_GAMES = 100_000
MAX_ROLLOUT_STEPS = 2**21  # About 4 GB of Spider's observations and masks.

# The lowest and highest of each number in `tuning`; a whole number where these are.
RANGES: dict[str, tuple[Any, Any]] = {
    "n_envs": (1, 2**16),
    "width": (2, MAX_WIDTH),
    "temperature": (1e-3, MAX_TEMPERATURE),
    "move_cost": (0.0, 1000.0),
    "learning_rate": (1e-9, 1.0),
    "n_steps": (2, 2**16),
    "batch_size": (2, 2**16),
    "n_epochs": (1, 1000),
    "gamma": (0.0, 1.0),
    "gae_lambda": (0.0, 1.0),
    "clip_range": (1e-9, 1000.0),
    "ent_coef": (0.0, 1000.0),
    "vf_coef": (0.0, 1000.0),
    "max_grad_norm": (1e-9, 1e9),
    "buffer_size": (1, MAX_ROLLOUT_STEPS),
    "target_update_interval": (1, MAX_STEPS),
}
ENV_ARGUMENTS = ("reward", "no_repeats")
POLICY_ARGUMENTS = ("width", "temperature")


@dataclasses.dataclass(frozen=True)
class Settings:
    env_id: str
    steps: int
    seed: int
    algo: str
    policy: str
    init: str | None
    imitate: int
    checkpoint_every: int
    validation_games: int
    tuning: dict[str, Any]

    @property
    def by_name(self) -> dict[str, Any]:
        """Every setting, with those of `tuning` among the others."""
        settings = dataclasses.asdict(self)
        return settings.pop("tuning") | settings

    @property
    def env_kwargs(self) -> dict[str, Any]:
        own = {name: self.tuning[name] for name in ENV_ARGUMENTS if name in self.tuning}
        obs_type = "features" if self.policy == "mlp" else "cards"
        # Nothing here normalises, and buffers of `int8` take a quarter of the memory.
        return {"obs_type": obs_type, "obs_dtype": "int8", **own}

    @property
    def policy_kwargs(self) -> dict[str, Any]:
        return {name: self.tuning[name] for name in POLICY_ARGUMENTS if name in self.tuning}

    @property
    def algorithm_kwargs(self) -> dict[str, Any]:
        others = (*ENV_ARGUMENTS, *POLICY_ARGUMENTS, "n_envs", "move_cost")
        return {name: value for name, value in self.tuning.items() if name not in others}


def choose(
    env_id: str,
    steps: int | None = None,
    seed: int = 0,
    algo: str | None = None,
    policy: str | None = None,
    init: str | None = None,
    imitate: int = 0,
    checkpoint_every: int | None = None,
    validation_games: int = VALIDATION_GAMES,
    tuning: Mapping[str, Any] | None = None,
) -> Settings:
    """Check what is given, and fill in the rest."""
    env_id = bare_id(env_id)
    algo, policy = _algorithm_and_policy(env_id, algo, policy)
    if whole_number("imitate", imitate, 0, MAX_GAMES) and algo != "maskable-ppo":
        raise InputError(f"imitation is a warm start for maskable-ppo, not for {algo}")
    if steps is None:
        game = description_of(env_id)
        steps = game.steps_by_policy.get(policy, game.steps)
    steps = whole_number("steps", steps, 1, MAX_STEPS)
    if checkpoint_every is None:
        checkpoint_every = min(math.ceil(steps / CHECKPOINTS), 1_000_000)
    return Settings(
        env_id=env_id,
        steps=steps,
        seed=whole_number("seed", seed, 0, 2**63 - 1),
        algo=algo,
        policy=policy,
        init=init,
        imitate=int(imitate),
        checkpoint_every=whole_number("checkpoint_every", checkpoint_every, 1, MAX_STEPS),
        validation_games=whole_number("validation_games", validation_games, 1, MAX_GAMES),
        tuning=_checked_tuning(default_tuning(env_id, algo, policy), tuning or {}),
    )


def _algorithm_and_policy(env_id: str, algo: str | None, policy: str | None) -> tuple[str, str]:
    """Each follows from the other, unless it is given."""
    own = description_of(env_id).policies
    if algo is not None:
        one_of("algo", algo, ALGORITHMS)
    if policy is None:
        policy = "game" if algo in (None, "maskable-ppo") and "game" in own else "mlp"
    if one_of("policy", policy, POLICIES) == "mlp":
        if algo == "q-lambda":
            fits = [name for name in own if policy_class(env_id, name).algorithm == algo]
            advice = f"give --policy {fits[0]}" if fits else f"{env_id} has none"
            raise InputError(f"q-lambda is for a game's own Q-network: {advice}")
        return algo or "maskable-ppo", policy
    if policy not in own:
        raise InputError(f"{env_id} has no policy {policy!r} in its description; use 'mlp'")
    needed = policy_class(env_id, policy).algorithm
    if algo not in (None, needed):
        raise InputError(
            f"the policy {policy!r} is for {needed} on {env_id}, not for {algo}: "
            "leave out --algo, or use 'mlp'"
        )
    return needed, policy


def _checked_tuning(defaults: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    tuning = dict(defaults)
    for name, value in given.items():
        one_of("the name of a setting for this run", name, sorted(defaults))
        if name == "no_repeats":
            value = flag(name, value)
        elif name in RANGES:
            value = _in_range(name, value, *RANGES[name])
        tuning[name] = value
    rollout = tuning["n_envs"] * tuning.get("n_steps", 1)
    if rollout > MAX_ROLLOUT_STEPS:
        raise InputError(f"n_envs × n_steps must be at most {MAX_ROLLOUT_STEPS:,}, not {rollout:,}")
    # A last batch of one step has no spread to normalise by, and turns the weights to NaN.
    if "n_epochs" in tuning and rollout % tuning["batch_size"] == 1:
        raise InputError("batch_size leaves a batch of one step; let it divide n_envs × n_steps")
    return tuning


def _in_range(name: str, value: Any, low: Any, high: Any) -> float:
    if isinstance(low, int):
        return whole_number(name, value, low, high)
    if not low <= finite_number(name, value) <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
    return float(value)
