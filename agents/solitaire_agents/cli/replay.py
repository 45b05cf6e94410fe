"""`solitaire replay`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solitaire_agents.cli import showing
from solitaire_agents.cli.output import exit_on_false_claim, player_text, settings_text
from solitaire_agents.console.printable import printable
from solitaire_envs.errors import InputError

if TYPE_CHECKING:
    from solitaire_agents.cli.terminal.board import Board
    from solitaire_agents.records import GameRecord


def replay(
    file: Annotated[Path, typer.Argument(help="A record from eval or play.", show_default=False)],
    deal: Annotated[
        int | None, typer.Option(help="Show the game of this deal; the first game unless given.")
    ] = None,
    game: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show the record's Nth game, from 1.")
    ] = None,
    step: Annotated[bool, typer.Option("--step", help="Step through it by keyboard.")] = False,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it to this GIF instead.")
    ] = None,
    delay: showing.Delay = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Check every result, and say which deals they cover."),
    ] = False,
) -> None:
    """Show a recorded game, or check all the results in a record."""
    from solitaire_agents import records
    from solitaire_agents.cli.terminal.board import Board
    from solitaire_agents.cli.terminal.stepping import step_through
    from solitaire_envs.for_agents import Screen

    if step + verify + (gif is not None) > 1:
        raise InputError("give only one of --step, --gif and --verify")
    if verify + (deal is not None) + (game is not None) > 1:
        raise InputError("give only one of --deal, --game and --verify, which checks every game")
    if gif is not None and gif.suffix.lower() != ".gif":
        raise InputError(f"--gif needs a name that ends in .gif, not {gif}")
    if verify:
        return _verify(file)

    header = records.read_header(file)
    delay = showing.delay_for(header.env_id, delay)
    claim = records.find_game(file, deal) if game is None else _nth_game(file, game)
    try:
        truth = records.Referee(header).judge(claim.actions, claim.deal, claim.deck)
    except ValueError as error:
        raise InputError(f"{file} ({claim.label}): {error}") from None
    board = Board(header, claim.options, "ansi" if gif is None else "rgb_array")
    name = showing.player_name(header.agent) + (", assisted" if claim.assisted else "")

    if gif is not None:
        _write_gif(gif, board, claim.actions, delay)
    elif step:
        step_through(board, claim.actions, name)
    else:
        screen = Screen()
        for _ in _positions(board, claim.actions):
            screen.show(board.text(name), delay=delay)
    board.go_to(claim.actions)
    print(f"\n{board.summary()}" if gif is None else f"Wrote {printable(gif)}. {board.summary()}")
    if (claim.score, claim.end) != (truth.score, truth.end):
        print(f"The record claims otherwise: score {claim.score}, {claim.end}.")
    return None


def _verify(file: Path) -> None:
    from solitaire_agents import records
    from solitaire_agents.records.coverage import deals_text
    from solitaire_envs.for_agents import words

    with exit_on_false_claim():
        header, covered = records.read_header(file), records.audit(file)
    lines = [f"{file}: no games, so nothing is verified."]
    if covered.games:
        lines = [
            f"{file}: {words.plural(covered.games, 'game')}; "
            "every result follows from its actions.",
            f"Covers {deals_text(covered.deals, covered.decks)}: {covered.wins:,} won.",
            f"Agent: {header.agent} ({player_text(header)})",
            f"Rules: {settings_text(header.rules)}",
            *(f"Warning: {text}" for text in covered.warnings),
        ]
    print(*map(printable, lines), sep="\n")


def _nth_game(file: Path, number: int) -> "GameRecord":
    from solitaire_agents.records import read_games

    games = 0
    for games, game in enumerate(read_games(file), 1):
        if games == number:
            return game
    raise InputError(f"{file} has no game {number}: it holds {games}")


def _positions(board: "Board", actions: list[int]) -> Iterator["Board"]:
    yield board
    for action in actions:
        board.step(action)
        yield board


def _write_gif(path: Path, board: "Board", actions: list[int], delay: float) -> None:
    import numpy as np
    from PIL import Image

    from solitaire_agents.cli.terminal.gif import write_gif

    frames = (np.asarray(position.env.render()) for position in _positions(board, actions))
    write_gif(path, map(Image.fromarray, frames), delay)
