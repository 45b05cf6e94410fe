"""Gymnasium environments for Spider and Poker Slide. Importing this package registers their ids."""

from solitaire_envs.registry import ENV_IDS, deck, register_game
from solitaire_envs.sampling import sample_actions

__all__ = ["ENV_IDS", "deck", "register_game", "sample_actions"]
