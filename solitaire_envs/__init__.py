"""Gymnasium environments for Spider and Poker Slide. Importing this package registers their ids."""

from solitaire_envs.core.sampling import sample_actions
from solitaire_envs.registry import ENV_IDS, deck, register_game

__all__ = ["ENV_IDS", "deck", "register_game", "sample_actions"]
