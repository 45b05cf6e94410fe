"""Arguments and options that several subcommands share, as annotations: `seed: Seed = 0`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_envs import ENV_IDS
from solitaire_envs.errors import InputError

AGENT_HELP = (
    "random, greedy, planner, ppo, search, solver, language, the path of a trained run, "
    "or module:factory."
)

EnvId = Annotated[str, typer.Argument(metavar="ID", help=", ".join(ENV_IDS), show_default=False)]
AgentName = Annotated[str, typer.Option("--agent", metavar="AGENT", help=AGENT_HELP)]
Seed = Annotated[
    int, typer.Option("--seed", help="The agent's seed. It does not choose the deals.")
]
Effort = Annotated[
    float | None,
    typer.Option("--effort", help="How long an agent that searches thinks; 1 unless given."),
]
ReviewEffort = Annotated[
    float | None,
    typer.Option("--effort", help="How hard games are analysed: Spider 0.1, Poker Slide 8."),
]
ReviewJobs = Annotated[
    int, typer.Option("--jobs", help="How many processes analyse games; -1 for one a core.")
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
OpenCards = Annotated[
    bool,
    typer.Option("--open-cards", help="Put the hidden cards in the observation: not fair play."),
]


def set_option(help: str) -> Any:
    """`--set NAME=VALUE`, for an annotation of `list[str] | None`; `parse_settings` reads it."""
    return typer.Option("--set", metavar="NAME=VALUE", help=f"{help} Repeat for several.")


AgentSettings = Annotated[
    list[str] | None, set_option("Give the agent a keyword, such as weights=runs/mine.")
]


def parse_settings(settings: Iterable[str] | None) -> dict[str, Any]:
    """What `--set` gave. A value is a number or JSON if it reads as one, and text otherwise."""
    return dict(map(_name_and_value, settings or ()))


def agent_keywords(
    effort: float | None, objective: str | None, settings: Iterable[str] | None = None
) -> dict[str, Any]:
    """The keywords for `make_from`: only those given, so that other agents refuse them."""
    flags, others = _given(effort=effort, objective=objective), parse_settings(settings)
    if twice := flags.keys() & others.keys():
        raise InputError(f"give either --{min(twice)} or --set {min(twice)}=..., not both")
    return flags | others


def rule_keywords(
    deal_on_empty: bool, max_episode_steps: int | None, open_cards: bool = False
) -> dict[str, Any]:
    """The env arguments that the options change."""
    return _given(
        deal_on_empty=deal_on_empty or None,
        max_episode_steps=max_episode_steps,
        open_cards=open_cards or None,
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _name_and_value(setting: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in setting.partition("="))
    if not (name and equals):
        raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
    value = _value_of(text)
    try:
        json.dumps(value, allow_nan=False)  # Records are JSON, which has no NaN or infinity.
    except ValueError:
        raise InputError(
            f"{name} must be a finite number, or hold only such, not {text!r}"
        ) from None
    return name, value


def _value_of(text: str) -> Any:
    # JSON in lower case too, for Python's True and False.
    for read in int, float, json.loads, lambda word: json.loads(word.lower()):
        try:
            return read(text)
        except (ValueError, RecursionError):
            continue
    return text
