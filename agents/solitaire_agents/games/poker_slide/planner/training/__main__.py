"""The trainer's command."""

from solitaire_agents.console.script import run_script
from solitaire_agents.games.poker_slide.planner.training.train import train

run_script(train)
