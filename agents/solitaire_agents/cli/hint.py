"""`solitaire hint`."""

from typing import Annotated

import typer

from solitaire_agents.cli import options, showing
from solitaire_agents.interface.analyst import MAX_LINES

MAX_MOVES_SHOWN = 10  # Of an alternative.


def hint(
    env_id: options.EnvId,
    position: showing.PositionFile = None,
    deal: Annotated[int | None, typer.Option(help="Begin at this deal instead.")] = None,
    deck: options.DeckFile = None,
    effort: options.Effort = None,
    objective: options.Objective = None,
    settings: options.AgentSettings = None,
    deal_on_empty: options.DealOnEmpty = False,
    as_json: showing.Json = False,
) -> None:
    """Give a position's value, the planner's moves as far as the next new card, and others."""
    from solitaire_agents.analysis.words import Speller, moves_text, number_format, value_name
    from solitaire_agents.cli.start import start_of
    from solitaire_agents.cli.terminal.move_list import MoveList
    from solitaire_agents.records import Header
    from solitaire_agents.registry.analysts import make_analyst

    start = start_of(env_id, deal, deck, position)
    analyst = make_analyst(env_id, options.agent_keywords(effort, objective, settings))
    rules = options.rule_keywords(deal_on_empty, None)
    board = start.board(Header.of(env_id, "planner", {"obs_type": "cards"} | rules))
    seen, mask, hidden = board.observation, board.info["action_mask"], board.hidden_count()
    advice, speller = analyst.advise(seen, mask), Speller(board.header, board.counts_from)
    others = [line for line in analyst.lines(seen, mask) if line.actions != advice.actions]
    alternatives = [speller.fields(seen, line) for line in others[: MAX_LINES - 1]]
    moves = MoveList(board)
    for action in advice.actions:
        moves.play(action)

    assumptions = list(start.position.assumptions if start.position else [])
    if start.position and start.position.open_cards and hidden:
        assumptions.append("The planner does not look at the hidden cards that the file names.")
    if board.header.env_kwargs.get("deal_on_empty") is False:
        assumptions.append("An empty column blocks a deal; --deal-on-empty lifts that rule.")
    if any(line.value > advice.value for line in others):
        assumptions.append("The advice plays for a win; --objective points plays for the score.")
    if as_json:
        return moves.print_json(
            assumptions=assumptions, value=advice.value, alternatives=alternatives
        )
    shown = number_format(analyst.scale)
    moves.print_table(*assumptions, value=f"{value_name(analyst.scale)}: {advice.value:{shown}}")
    if board.hidden_count() < hidden:
        print("That turns up a new card. Write it into the position, or use solitaire follow.")
    elif board.ended:
        print(board.summary())
    if alternatives:
        print("\nAlternatives:")
    for line in alternatives:
        print(f"{line['value']:>7{shown}}   {moves_text(line['moves'], MAX_MOVES_SHOWN)}")
    return None
