"""`solitaire play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli import options, showing
from solitaire_agents.printable import printable
from solitaire_envs.core.arguments import DEAL_SETS


def play(
    env_id: options.EnvId,
    deal: Annotated[
        int | None, typer.Option(help="The deal number; a test deal at random unless given.")
    ] = None,
    deck: options.DeckFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the game to this record.")
    ] = None,
    effort: options.Effort = None,
    objective: options.Objective = None,
    deal_on_empty: options.DealOnEmpty = False,
    max_episode_steps: options.MaxEpisodeSteps = None,
) -> None:
    """Play a game yourself, with typed moves, undo, and hints from the planner."""
    from solitaire_agents.cli.board import Board
    from solitaire_agents.cli.play_loop import PlayLoop, notation_for
    from solitaire_agents.records import Header, RecordWriter, Referee
    from solitaire_agents.registry import make
    from solitaire_envs.registry import bare_id

    notation = notation_for(bare_id(env_id))
    rules = options.rule_keywords(deal_on_empty, max_episode_steps)
    header = Header.of(env_id, "person", {"obs_type": "cards"} | rules)
    first, count = DEAL_SETS["test"]
    start = showing.reset_options(env_id, deal, deck, default=first + secrets.randbelow(count))
    adviser = make("planner", env_id, **options.agent_keywords(effort, objective))
    if out is not None:
        RecordWriter(out, header).close()  # Refuse the wrong file before the game, not after.

    board = Board(header, start)
    loop = PlayLoop(board, notation, adviser)
    try:
        loop.play()
        print(f"\n{board.summary()}")
    finally:
        if out is not None:
            game = Referee(header).judge(board.actions, assisted=loop.assisted, **start)
            with RecordWriter(out, header) as writer:
                writer.write(game)
            print(f"Added to {printable(out)}{', marked as assisted' if game.assisted else ''}.")
