"""`solitaire watch`."""

from typing import Annotated

import typer

from solitaire_agents.cli import options, showing


def watch(
    env_id: options.EnvId,
    agent: options.AgentName = "planner",
    deal: Annotated[int | None, typer.Option(help="The deal number; 0 unless given.")] = None,
    deck: options.DeckFile = None,
    position: showing.PositionFile = None,
    effort: options.Effort = None,
    objective: options.Objective = None,
    settings: options.AgentSettings = None,
    seed: options.Seed = 0,
    delay: showing.Delay = None,
    every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Show every Nth position, and the last.")
    ] = 1,
    deal_on_empty: options.DealOnEmpty = False,
    max_episode_steps: options.MaxEpisodeSteps = None,
    open_cards: options.OpenCards = False,
) -> None:
    """Watch an agent play one game."""
    from solitaire_agents.cli.start import start_of
    from solitaire_agents.interface.open_cards import agent_under
    from solitaire_agents.records import Header
    from solitaire_agents.registry.factories import make_from
    from solitaire_envs.for_agents import Screen, bare_id

    delay = showing.delay_for(bare_id(env_id), delay)
    start = start_of(env_id, deal, deck, position, default=0)
    player = make_from(agent, env_id, seed, options.agent_keywords(effort, objective, settings))
    rules = options.rule_keywords(deal_on_empty, max_episode_steps, open_cards)
    header = Header.of(env_id, agent, player.env_kwargs | rules)
    player = agent_under(player, agent, env_id, header.env_kwargs)
    board = start.board(header)
    screen, name = Screen(), showing.player_name(agent) + ", open cards" * open_cards

    screen.show(board.text(name))
    while not board.ended:
        board.step(board.ask(player, first=not board.actions))
        if board.ended or len(board.actions) % every == 0:
            screen.show(board.text(name), delay=delay)
    print(f"\n{board.summary()}")
