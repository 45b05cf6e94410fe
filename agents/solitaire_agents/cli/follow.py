"""`solitaire follow`."""

import contextlib
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solitaire_agents.cli import options, showing
from solitaire_agents.cli.pasting import command_line
from solitaire_agents.console.printable import printable
from solitaire_envs.errors import InputError

if TYPE_CHECKING:
    from solitaire_agents.cli.following.game import FollowedGame
    from solitaire_agents.records import Header


def follow(
    env_id: options.EnvId,
    position: showing.PositionFile = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the game here; follow-ID.json unless given."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Start a new game in place of one that is kept.")
    ] = False,
    effort: options.Effort = None,
    objective: options.Objective = None,
    deal_on_empty: options.DealOnEmpty = False,
) -> None:
    """Get advice through a game with real cards: you type each card as it shows."""
    from solitaire_agents.cli.following import saved
    from solitaire_agents.cli.following.loop import FollowLoop
    from solitaire_agents.cli.following.opening import ask_for_table
    from solitaire_agents.registry.analysts import make_analyst

    analyst = make_analyst(env_id, options.agent_keywords(effort, objective))
    header = saved.header_for(env_id, options.rule_keywords(deal_on_empty, None))
    path = save or Path(f"follow-{header.env_id}.json")
    given = None if position is None else _game_at(header, position)
    kept = saved.load(path) if path.exists() else None  # Anything else is never written over.
    if kept is not None and not new and not kept.state.board.ended:
        _check_same_game(kept, header, given, path)
        print(f"Carrying on the game in {printable(path)}; --new starts another.")
        given = kept
    with contextlib.suppress(KeyboardInterrupt):
        while (game := given or ask_for_table(header)) is not None:
            keep = functools.partial(saved.save, game, path)
            keep()
            given, kept, header = None, game, game.header
            if not FollowLoop(game, analyst, keep).run():
                break
    if kept is not None and not kept.state.board.ended:
        flags = {"--save": save, "--effort": effort, "--objective": objective}
        again = [word for flag in flags.items() if flag[1] is not None for word in flag]
        command = command_line("solitaire", "follow", env_id, *again)
        print(printable(f"The game is kept in {path}. To carry on: {command}"))


def _game_at(header: "Header", position: Path) -> "FollowedGame":
    from solitaire_agents.cli.following.game import FollowedGame
    from solitaire_envs.for_agents import read_text

    written = read_text(position, "position")
    try:
        return FollowedGame(header, written)
    except InputError as error:
        raise InputError(f"{position}: {error}") from None


def _check_same_game(
    kept: "FollowedGame", header: "Header", given: "FollowedGame | None", path: Path
) -> None:
    asked_for = {name: on for name, on in header.rule_options.items() if on}
    same_rules = asked_for.items() <= kept.header.rule_options.items()
    same_start = given is None or given.start == kept.start
    if not (kept.header.env_id == header.env_id and same_rules and same_start):
        raise InputError(
            f"{path} holds another game, which is unfinished; give --new to replace it, or another "
            "--save"
        )
