"""Everything that decides what a run learns, checked before any work is done."""

import copy
import dataclasses
import json
import math
import numbers
from collections.abc import Mapping
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from torch import nn

from solitaire_agents.learning.defaults import (
    ENV_ARGUMENTS,
    algorithm_tuning,
    default_tuning,
    own_policy_tuning,
)
from solitaire_agents.learning.own_policies import algorithms_for, is_own, nearest_built_in
from solitaire_agents.learning.policies import MAX_WIDTH, policy_class
from solitaire_agents.learning.q_lambda import QLambda
from solitaire_agents.learning.raw import MAX_TEMPERATURE
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import (
    DEAL_SETS,
    LAST_DEAL,
    bare_id,
    finite_number,
    flag,
    load_game,
    one_of,
    whole_number,
)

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
POLICY_ARGUMENTS = ("width", "temperature")
NOT_FOR_THE_ALGORITHM = (*ENV_ARGUMENTS, *POLICY_ARGUMENTS, "policy_kwargs", "n_envs", "move_cost")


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
    deals: tuple[int, int] | None  # The first and the count; `None` for all training deals.
    tuning: dict[str, Any]
    # What `policy` names, if that is a class of the user's and the user has given it.
    own_class: type[nn.Module] | None = dataclasses.field(default=None, compare=False)

    def to_json(self) -> dict[str, Any]:
        """What a run stores, and `choose` takes."""
        return {name: copy.deepcopy(getattr(self, name)) for name in STORED_SETTINGS}

    @property
    def by_name(self) -> dict[str, Any]:
        """Every setting, with those of `tuning` among the others."""
        settings = self.to_json()
        return settings.pop("tuning") | settings

    @property
    def env_kwargs(self) -> dict[str, Any]:
        own = {name: self.tuning[name] for name in ENV_ARGUMENTS if name in self.tuning}
        obs_type = "features" if self.policy == "mlp" else "cards"
        # Nothing here normalises, and buffers of `int8` take a quarter of the memory.
        return {"obs_type": obs_type, "obs_dtype": "int8", **own}

    @property
    def training_env_kwargs(self) -> dict[str, Any]:
        return self.env_kwargs | {"deals": self.deals or "train"}

    @property
    def policy_kwargs(self) -> dict[str, Any]:
        named = {name: self.tuning[name] for name in POLICY_ARGUMENTS if name in self.tuning}
        return named | copy.deepcopy(self.tuning.get("policy_kwargs", {}))

    @property
    def algorithm_kwargs(self) -> dict[str, Any]:
        return {k: value for k, value in self.tuning.items() if k not in NOT_FOR_THE_ALGORITHM}


STORED_SETTINGS = [name for name in Settings.__annotations__ if name != "own_class"]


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
    deals: Any = None,
    tuning: Mapping[str, Any] | None = None,
    own_class: type[nn.Module] | None = None,
) -> Settings:
    """Check what is given, and fill in the rest. It imports no class that `policy` names."""
    env_id, tuning = bare_id(env_id), tuning or {}
    if policy is not None and is_own(policy):
        algo, defaults = _own_algorithm_and_defaults(env_id, algo, own_class, tuning)
    else:
        algo, policy = _algorithm_and_policy(env_id, algo, policy)
        defaults = default_tuning(env_id, algo, policy)
    if whole_number("imitate", imitate, 0, MAX_GAMES) and algo != "maskable-ppo":
        raise InputError(f"imitation is a warm start for maskable-ppo, not for {algo}")
    if steps is None:
        game = description_of(env_id)
        like = nearest_built_in(own_class) if own_class else policy
        steps = game.steps_by_policy.get(like, game.steps)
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
        deals=training_deals(deals),
        tuning=_checked_tuning(env_id, defaults, tuning),
        own_class=own_class,
    )


def training_deals(deals: Any) -> tuple[int, int] | None:
    """From `(first, count)`, or from a count of the first training deals."""
    if deals is None or (isinstance(deals, str) and deals == "train"):
        return None
    lowest, _ = DEAL_SETS["train"]
    if isinstance(deals, numbers.Integral):
        deals = lowest, deals
    if not isinstance(deals, tuple | list) or len(deals) != 2:
        raise InputError(f"the deals to train on are a count or (first, count), not {deals!r:.60}")
    first = whole_number("the first of deals", deals[0], 0, LAST_DEAL)
    if first < lowest:
        raise InputError(
            f"deal {first} is not a training deal: those begin at {lowest} (2**32), above the test "
            "and validation deals. Give only a count to train on the first of them"
        )
    return first, whole_number("the count of deals", deals[1], 1, LAST_DEAL + 1 - first)


def _own_algorithm_and_defaults(
    env_id: str, algo: str | None, own_class: type[nn.Module] | None, tuning: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    if own_class is None:  # A stored run, which holds every default that its class gave it.
        algo = one_of("algo", algo, ALGORITHMS)
        own = {name: tuning[name] for name in NOT_FOR_THE_ALGORITHM if name in tuning}
        return str(algo), algorithm_tuning(str(algo)) | own
    fitting = algorithms_for(own_class)
    chosen = one_of(f"for {own_class.__name__}, algo", algo or fitting[0], fitting)
    return chosen, own_policy_tuning(env_id, chosen, own_class)


def _algorithm_and_policy(env_id: str, algo: str | None, policy: str | None) -> tuple[str, str]:
    """Each follows from the other, unless it is given."""
    own = description_of(env_id).policies
    if algo is not None:
        one_of("algo", algo, ALGORITHMS)
    if policy is None:
        policy = "game" if algo in (None, "maskable-ppo") and "game" in own else "mlp"
    if policy not in POLICIES:
        raise InputError(
            f"policy must be one of {', '.join(map(repr, POLICIES))} or module:Class, "
            f"not {policy!r}"
        )
    if policy == "mlp":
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


def _checked_tuning(
    env_id: str, defaults: dict[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    tuning = dict(defaults)
    for name, value in given.items():
        one_of("the name of a setting for this run", name, sorted(defaults))
        if name == "no_repeats":
            value = flag(name, value)
        elif name == "obs_type":
            one_of(name, value, load_game(env_id).observations)
        elif name == "policy_kwargs":
            value = _as_stored(value)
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


def _as_stored(policy_kwargs: Any) -> dict[str, Any]:
    try:
        return json.loads(json.dumps({**policy_kwargs}, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(
            f"policy_kwargs must be a dict that JSON can hold, not {policy_kwargs!r:.80}: "
            "give anything else inside your class"
        ) from None


def _in_range(name: str, value: Any, low: Any, high: Any) -> float:
    if isinstance(low, int):
        return whole_number(name, value, low, high)
    if not low <= finite_number(name, value) <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
    return float(value)
