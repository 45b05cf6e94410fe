"""`solitaire warm-up`."""

import contextlib
import itertools
import time
from typing import Annotated, Any

import typer

from solitaire_envs import ENV_IDS
from solitaire_envs.for_agents import MissingExtraError, bare_id, load_game

# Enough effort to reach every part of a search, and too little to wait for.
AGENT_KEYWORDS: dict[str, dict[str, Any]] = {
    "planner": {"effort": 0.01},
    "solver": {"effort": 0.01},
}
STEPS = 30


def warm_up(
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="The game; every one unless given.")
    ] = None,
) -> None:
    """Compile the envs, the simulator and the built-in agents now, so that nothing waits later."""
    for each in ENV_IDS if env_id is None else [bare_id(env_id)]:
        start = time.monotonic()
        _use_envs(each)
        _use_agents(each)
        print(f"{each} is ready, after {time.monotonic() - start:.0f} s.", flush=True)


def _use_envs(env_id: str) -> None:
    """With every choice of arguments that has compiled code of its own."""
    import gymnasium as gym

    from solitaire_envs import Simulator, sample_actions, text

    game = load_game(env_id)
    rules = [{}, *({name: True} for name, value in game.rules.items() if value is False)]
    for rule, obs_type, open_cards in itertools.product(
        rules, game.observations, {False, game.hidden is not None}
    ):
        arguments: dict[str, Any] = {"obs_type": obs_type, "open_cards": open_cards, **rule}
        gym.make(env_id, **arguments).reset()
        for copy, obs_dtype in (True, None), (False, "int8"), (False, "float32"):
            envs: Any = gym.make_vec(env_id, 1, copy=copy, obs_dtype=obs_dtype, **arguments)
            envs.step(sample_actions(envs.reset()[1]["action_mask"]))
        simulator, states = Simulator(env_id, **arguments), envs.clone_state()
        actions, seen = sample_actions(states.masks), simulator.observe(states)
        simulator.step(states, actions)
        simulator.unseen(simulator.resample_hidden(states))
        if game.hidden:
            simulator.step(states, actions, turns_up=[0])
            simulator.hidden_cards(states)
        if game.reader and obs_type == "cards":
            simulator.from_observations(seen)
            if game.notation and not open_cards:
                text.move_name(env_id, seen[0], actions[0])


def _use_agents(env_id: str) -> None:
    import gymnasium as gym

    from solitaire_agents import analyse, evaluate
    from solitaire_agents.registry.descriptions import description_of

    description = description_of(env_id)
    for agent in [
        "random",
        *description.agents,
        *(["ppo", "search"] if description.weights else []),
    ]:
        with contextlib.suppress(MissingExtraError):
            evaluate(
                agent,
                env_id,
                games=1,
                deals="train",
                agent_kwargs=AGENT_KEYWORDS.get(agent),
                env_kwargs={"open_cards": agent == "solver", "max_episode_steps": STEPS},
            )
    if description.analyst:
        seen, _ = gym.make_vec(env_id, 1, obs_type="cards").reset(seed=0)
        analyse(env_id, seen, **AGENT_KEYWORDS["planner"])
