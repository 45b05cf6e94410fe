"""The trainer's command."""

import typer

from solitaire_agents.games.spider.planner.training.train import train

typer.run(train)
