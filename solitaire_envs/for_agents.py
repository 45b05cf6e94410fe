"""What `solitaire_agents` needs of the envs beyond their public modules. It is internal too."""

import pkgutil
from typing import TYPE_CHECKING, Any

from solitaire_envs.checks.arguments import (
    DEAL_SETS,
    LAST_DEAL,
    deal_number,
    finite_number,
    flag,
    one_of,
    positive_number,
    whole_number,
)
from solitaire_envs.checks.extras import MissingExtraError, needs_extra
from solitaire_envs.registry.ids import bare_id, load_game

if TYPE_CHECKING:
    from solitaire_envs.core.reading import read_states
    from solitaire_envs.drawing import words
    from solitaire_envs.drawing.stand_ins import ERROR_HANDLER
    from solitaire_envs.drawing.terminal import Screen, rows_free
    from solitaire_envs.formats.decks import load_deck, read_deck, tidy_deck
    from solitaire_envs.formats.position_lines import words_of
    from solitaire_envs.formats.written import card_of, read_text
    from solitaire_envs.registry.notations import notation_for

__all__ = [
    "DEAL_SETS",
    "ERROR_HANDLER",
    "LAST_DEAL",
    "MissingExtraError",
    "Screen",
    "bare_id",
    "card_of",
    "deal_number",
    "finite_number",
    "flag",
    "load_deck",
    "load_game",
    "needs_extra",
    "notation_for",
    "one_of",
    "positive_number",
    "read_deck",
    "read_states",
    "read_text",
    "rows_free",
    "tidy_deck",
    "whole_number",
    "words",
    "words_of",
]

# These load numba or rich, which `import solitaire_agents` does without.
_LAZY = {
    "read_states": "core.reading:read_states",
    "words": "drawing.words",
    "ERROR_HANDLER": "drawing.stand_ins:ERROR_HANDLER",
    "Screen": "drawing.terminal:Screen",
    "rows_free": "drawing.terminal:rows_free",
    "load_deck": "formats.decks:load_deck",
    "read_deck": "formats.decks:read_deck",
    "tidy_deck": "formats.decks:tidy_deck",
    "words_of": "formats.position_lines:words_of",
    "card_of": "formats.written:card_of",
    "read_text": "formats.written:read_text",
    "notation_for": "registry.notations:notation_for",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"solitaire_envs.{_LAZY[name]}")
