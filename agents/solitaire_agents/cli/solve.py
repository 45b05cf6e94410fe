"""`solitaire solve`."""

from typing import Annotated, cast

import typer

from solitaire_agents.cli import options, showing
from solitaire_envs.errors import InputError


def solve(
    env_id: options.EnvId,
    deal: Annotated[int | None, typer.Option(help="The deal number.")] = None,
    deck: options.DeckFile = None,
    position: showing.PositionFile = None,
    effort: options.Effort = None,
    settings: options.AgentSettings = None,
    deal_on_empty: options.DealOnEmpty = False,
    as_json: showing.Json = False,
) -> None:
    """Find the best line with every card known: a win, or the highest score."""
    from solitaire_agents.cli.start import start_of
    from solitaire_agents.cli.terminal.move_list import MoveList
    from solitaire_agents.records import Header
    from solitaire_agents.registry.factories import make_from
    from solitaire_agents.solution import Solver
    from solitaire_envs.cards import FACE_DOWN

    start = start_of(env_id, deal, deck, position)
    if start.position and (unknown := int((start.position.hidden == FACE_DOWN).sum())):
        raise InputError(
            f"solve needs every card, and {position} does not name {unknown} of them: write "
            "face-down cards like [7D] and list the stock, or use hint"
        )
    keywords = options.agent_keywords(effort, None, settings)
    if "deal_on_empty" in keywords:
        raise InputError("deal_on_empty is a rule of the game; give --deal-on-empty")
    rules = options.rule_keywords(deal_on_empty, None)
    header = Header.of(env_id, "solver", rules | {"obs_type": "cards", "open_cards": True})
    solver = cast(Solver, make_from("solver", env_id, 0, keywords | rules))
    board = start.board(header)
    moves, solution = MoveList(board), solver.solve(board.observation)
    for action in solution.actions:
        moves.play(action)

    score, end = board.result()
    if as_json:
        return moves.print_json(won=end == "won", score=score, exhaustive=solution.exhaustive)
    moves.print_table()
    print(board.summary())
    if end != "won" and solution.exhaustive:
        print("This game cannot be won: the search was exhaustive.")
    elif end != "won":
        print("A win was not found, but there may be one; a higher --effort searches longer.")
    return None
