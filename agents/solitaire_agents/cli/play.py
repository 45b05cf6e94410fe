"""`solitaire play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli import options, showing
from solitaire_agents.console.printable import printable
from solitaire_agents.console.signals import run_then_save
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS


def play(
    env_id: options.EnvId,
    deal: Annotated[
        int | None, typer.Option(help="The deal number; a test deal at random unless given.")
    ] = None,
    deck: options.DeckFile = None,
    position: showing.PositionFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the game to this record.")
    ] = None,
    effort: options.Effort = None,
    objective: options.Objective = None,
    deal_on_empty: options.DealOnEmpty = False,
    max_episode_steps: options.MaxEpisodeSteps = None,
) -> None:
    """Play a game yourself, with typed moves, undo, and hints from the planner."""
    from solitaire_agents.cli.start import start_of
    from solitaire_agents.cli.terminal.play_loop import PlayLoop
    from solitaire_agents.records import Header, RecordWriter, Referee
    from solitaire_agents.registry.descriptions import description_of
    from solitaire_agents.registry.factories import make
    from solitaire_envs.for_agents import notation_for

    notation_for(env_id)  # Refuses a game that has no typed moves.
    if position is not None and out is not None:
        raise InputError(
            "a record holds only games from their first card, so give --out with --deal or --deck, "
            "not --position; in the game, p shows the position as text to keep"
        )
    rules = options.rule_keywords(deal_on_empty, max_episode_steps)
    header = Header.of(env_id, "person", {"obs_type": "cards"} | rules)
    first, count = DEAL_SETS["test"]
    start = start_of(env_id, deal, deck, position, default=first + secrets.randbelow(count))
    keywords = options.agent_keywords(effort, objective)
    has_planner = "planner" in description_of(env_id).agents
    adviser = make("planner", env_id, **keywords) if has_planner or keywords else None
    board = start.board(header)
    loop = PlayLoop(board, adviser)

    def play_to_the_end() -> None:
        loop.play()
        print(f"\n{board.summary()}")

    def record() -> None:
        game = Referee(header).judge(board.actions, assisted=loop.assisted, **start.options)
        writer.write(game)
        print(f"Added to {printable(out)}{', marked as assisted' * game.assisted}.")

    if out is None:
        return play_to_the_end()
    # Held from before the first move, so that nothing can refuse the game once it is played.
    with RecordWriter(out, header) as writer:
        return run_then_save(play_to_the_end, record)
