"""`solitaire hint`."""

from typing import Annotated

import typer

from solitaire_agents.cli import options, showing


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
    """Say what the planner would do in a position, as far as the next new card."""
    from solitaire_agents.cli.start import start_of
    from solitaire_agents.cli.terminal.move_list import MoveList
    from solitaire_agents.records import Header
    from solitaire_agents.registry.factories import make_from

    start = start_of(env_id, deal, deck, position)
    planner = make_from("planner", env_id, 0, options.agent_keywords(effort, objective, settings))
    rules = options.rule_keywords(deal_on_empty, None)
    board = start.board(Header.of(env_id, "planner", planner.env_kwargs | rules))
    moves, hidden = MoveList(board), board.hidden_count()
    # The planner is asked only while no card has turned up, so how they lie changes nothing.
    while not board.ended and board.hidden_count() == hidden:
        moves.play(board.ask(planner, first=not board.actions))

    assumptions = list(start.position.assumptions if start.position else [])
    if start.position and start.position.open_cards and hidden:
        assumptions.append("The planner does not look at the hidden cards that the file names.")
    if board.header.env_kwargs.get("deal_on_empty") is False:
        assumptions.append("An empty column blocks a deal; --deal-on-empty lifts that rule.")
    if as_json:
        return moves.print_json(assumptions=assumptions)
    moves.print_table(*assumptions)
    if board.hidden_count() < hidden:
        print("That turns up a new card. Write it into the position, and ask again.")
    else:
        print(board.summary())
    return None
