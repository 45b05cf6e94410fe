"""`solitaire eval`."""

import contextlib
import dataclasses
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents import Result, evaluate
from solitaire_agents.cli import options
from solitaire_agents.cli.output import (
    player_text,
    print_table,
    progress_bar,
    settings_text,
    title_text,
    with_interval,
)
from solitaire_agents.interface.agent import AGENT_ENV_KWARGS
from solitaire_agents.interface.open_cards import agent_under
from solitaire_agents.registry.factories import make_from, share_keywords
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS


def eval(
    env_id: options.EnvId,
    agents: Annotated[
        list[str],
        typer.Option("--agent", metavar="AGENT", help=f"{options.AGENT_HELP} Repeat for several."),
    ],
    games: Annotated[int | None, typer.Option(help="How many deals; 1,000 unless given.")] = None,
    deals: Annotated[
        str | None, typer.Option(help="test, the default; validation, for making choices; train.")
    ] = None,
    first_deal: Annotated[int | None, typer.Option(help="Start at this deal number.")] = None,
    deck: options.DeckFile = None,
    seed: options.Seed = 0,
    effort: options.Effort = None,
    objective: options.Objective = None,
    settings: options.AgentSettings = None,
    open_cards: options.OpenCards = False,
    deal_on_empty: options.DealOnEmpty = False,
    max_episode_steps: options.MaxEpisodeSteps = None,
    batch_size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Games for the agent at once; up to 64 unless given."),
    ] = None,
    jobs: Annotated[int, typer.Option(help="How many processes play; -1 for one a core.")] = 1,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on this Ray cluster.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Record every game here, or carry such a record on."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Play test deals, and print each agent's wins and score with 95% intervals."""
    from solitaire_envs.for_agents import read_deck

    cards = None if deck is None else read_deck(env_id, deck)
    given = options.agent_keywords(effort, objective, settings)
    rules = options.rule_keywords(deal_on_empty, max_episode_steps, open_cards)
    if len(agents) > 1 and out is not None:
        raise InputError("a record holds one agent's games; give --out with one --agent")
    with contextlib.redirect_stdout(sys.stderr):
        entries = list(zip(agents, share_keywords(agents, env_id, given), strict=True))
        for name, keywords in entries[1:]:  # A mistake should not wait for the others to play.
            agent_under(make_from(name, env_id, seed, keywords), name, env_id, rules)

    results = []
    for name, keywords in entries:
        # What Ray or an agent prints must not get into the results.
        with contextlib.redirect_stdout(sys.stderr), progress_bar(name) as progress:
            result = evaluate(
                name,
                env_id,
                games,
                deals=deals,
                first_deal=first_deal,
                deck=cards,
                seed=seed,
                agent_kwargs=keywords,
                env_kwargs=rules,
                batch_size=batch_size,
                jobs=jobs,
                ray=ray,
                out=out,
                progress=progress,
            )
        results.append(result)

    if as_json:
        objects = [dataclasses.asdict(result) for result in results]
        print(json.dumps(objects if len(objects) > 1 else objects[0], indent=2))
    else:
        _print_results(results)


def _print_results(results: list[Result]) -> None:
    rows = [["Agent", "Wins", "Win rate", "Mean score", "Truncated", "CPU s"]]
    rules = {k: v for k, v in results[0].env_kwargs.items() if k not in AGENT_ENV_KWARGS}
    notes = [f"Intervals are at 95%. Rules: {settings_text(rules)}"]
    score_format = ".2f" if all(result.mean_score < 10 for result in results) else ".1f"
    for result in results:
        rows.append(
            [
                result.agent,
                f"{result.wins:,}",
                with_interval(result.win_rate, result.win_rate_ci, ".1%"),
                with_interval(result.mean_score, result.mean_score_ci, score_format),
                f"{result.truncated:,}",
                f"{result.cpu_seconds:.1f}",
            ]
        )
        notes.append(f"{result.agent}: {player_text(result)}")
        if result.calls:
            notes.append(
                f"Calls: {result.calls:,}, of which {result.refused_rate:.1%} were refused. "
                f"Games cut short: {result.truncated:,}, of which {result.forfeited:,} by forfeit."
            )
        if result.resumed:
            trust = ", which the agent vouches for" if result.resumed_on_trust else ""
            notes.append(f"The record already held {result.resumed:,} of these games{trust}.")
    game = title_text(results[0].env_id, results[0].open_cards)
    print_table(f"{game}, {_deals_text(results[0])}", rows, notes)


def _deals_text(result: Result) -> str:
    if result.first_deal is None:
        return "a given deck"
    first, last = result.first_deal, result.first_deal + result.games - 1
    kind = "".join(
        f"{name} " for name, (low, n) in DEAL_SETS.items() if low <= first and last < low + n
    )
    if first == last:
        return f"{kind}deal {first}"
    return f"{result.games:,} {kind}deals ({first} to {last})"
