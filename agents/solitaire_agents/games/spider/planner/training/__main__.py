"""The trainer's command."""

from solitaire_agents.console.script import run_script
from solitaire_agents.games.spider.planner.training.train import train

run_script(train)
