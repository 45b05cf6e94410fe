"""Arguments and options that several subcommands share, as annotations: `seed: Seed = 0`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_envs import ENV_IDS

AGENT_HELP = "random, greedy, planner, ppo, the path of a trained run, or module:factory."

EnvId = Annotated[str, typer.Argument(metavar="ID", help=", ".join(ENV_IDS), show_default=False)]
AgentName = Annotated[str, typer.Option("--agent", metavar="AGENT", help=AGENT_HELP)]
Seed = Annotated[
    int, typer.Option("--seed", help="The agent's seed. It does not choose the deals.")
]
Effort = Annotated[
    float | None,
    typer.Option("--effort", help="How long the planner thinks; 1 unless given."),
]
Objective = Annotated[
    str | None,
    typer.Option("--objective", help="What the Poker Slide planner plays for: win or points."),
]
DeckFile = Annotated[
    Path | None,
    typer.Option("--deck", metavar="FILE", help="Play the cards in this file, in dealing order."),
]
DealOnEmpty = Annotated[
    bool, typer.Option("--deal-on-empty", help="Spider: allow a deal while a column is empty.")
]
MaxEpisodeSteps = Annotated[
    int | None,
    typer.Option("--max-episode-steps", help="The step limit: Spider 1,000, Poker Slide 200."),
]


def agent_keywords(effort: float | None, objective: str | None) -> dict[str, Any]:
    """The keywords for `make`: only those given, so that other agents refuse them."""
    return _given(effort=effort, objective=objective)


def rule_keywords(deal_on_empty: bool, max_episode_steps: int | None) -> dict[str, Any]:
    """The env arguments that the options change."""
    return _given(deal_on_empty=deal_on_empty or None, max_episode_steps=max_episode_steps)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
