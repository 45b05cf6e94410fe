"""One folder a game, with all that the agents know of it. Importing this registers each."""

from solitaire_agents.games import poker_slide, spider
from solitaire_agents.registry.descriptions import register_description

for _env_id, _description in (spider.DESCRIPTIONS | poker_slide.DESCRIPTIONS).items():
    register_description(_env_id, _description)
