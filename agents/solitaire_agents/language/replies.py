"""Finding the moves in a model's reply. The game's notation decides what a move is."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import notation_for
from solitaire_envs.game import Array
from solitaire_envs.notation import RefusedError

# Only the end of a reply is read, since a model can repeat itself without end.
MAX_READ_LENGTH = 20_000
MAX_MATCHES = 20  # Of each form.

_THINKING_TAG = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.I)
# Not after just any word, so that a repeated "Legal moves:" is no answer.
_LABEL = r"(?:(?<!\w )|\b(?:my|the|final|best|next|chosen) )\b(?:moves?|actions?|answer)[*_`\"]*"
# Each form has its content in group 1. These say "this is my answer", whatever they hold:
_DECLARED = [
    re.compile(r"<answer>((?:(?!</?answer>).)*)</answer>", re.I | re.S),
    re.compile(r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}"),
    re.compile(_LABEL + r" ?:(?=[*_ \t]*(\n\s*(?:.+\n?)+|.*))", re.I),
]
# These are an answer only if they hold nothing but moves:
_IMPLIED = [
    re.compile(r"((?:\[[^\[\]\n]*\][ ,]*)+)"),
    re.compile(_LABEL + r" is\b:?(?=(.*))", re.I),
]
# And these only if there is no other, since they also mark the moves that a reply rejects:
_EMPHASISED = [re.compile(r"\*\*([^*\n]+)\*\*"), re.compile(r"`([^`\n]+)`")]

# In order, from what models write to the notation.
_SPELLINGS = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in [
        (r"\] ?\[", ","),
        (r"--?>|=>|→|\\rightarrow|\\to\b|(?<=\d)[-–](?=\d)", " "),
        (r"```\w*$|\\[a-z]+|\\[(),]|[*_`$\"'“”\[\]{}\\]", " "),
        (r"\(?(\d\d?) cards?\)?", r" \1"),
        (r"\b(?:move|play|from|to|onto|columns?|col)\b", " "),
    ]
]
_LIST_MARK = re.compile(r"^[ \t]*(?:[-•]|\d+[.)]) ", re.M)
_COMMENT = re.compile(r"(?:\(|#|[.!] | [-–—] |\b(?:because|since|which)\b).*")
_SEPARATOR = re.compile(r"[,;\n]|\b(?:then|and)\b")

IsMove = Callable[[str], bool]


class CutOff(str):
    """A reply that the token limit ended. It is refused, since its last answer is not known."""


def text_of(completion: Any) -> str | None:
    """Of a reply, or of the last of some chat messages, whose content may come in parts."""
    match completion:
        case str() | None:
            return completion
        case []:
            return None
        case [*_, {"content": list(parts)}]:
            return "".join(part["text"] for part in parts if part["type"] == "text")
        case [*_, dict(message)]:
            return message.get("content")
    raise InputError(f"a completion is text or a list of chat messages, not {completion!r:.60}")


def outside_thinking(reply: str) -> str:
    """An opening tag may be missing, if it was in the prompt; and a closing one, if cut off."""
    kept, *rest = _THINKING_TAG.split(reply)
    parts, thinking = [kept], False
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        if closes:
            parts = [*parts, following] if thinking else [following]
        thinking = not closes
    return "\n".join(parts).strip()


def moves_in(reply: str | None, env_id: str, observation: Array, mask: Array) -> list[str]:
    """The moves of the last answer outside any thinking, as typed. They may be illegal.

    Raises:
        RefusedError: with a reason for the model, if there is no such answer.
    """
    if isinstance(reply, CutOff):
        raise RefusedError("It was cut off at the token limit; answer sooner.")
    read = notation_for(env_id).read

    def is_move(typed: str) -> bool:
        try:
            return read(typed, observation, mask) is not None
        except RefusedError:
            return True

    said = outside_thinking(reply or "")[-MAX_READ_LENGTH:]
    if moves := _last_answer("\n".join(said.splitlines()), is_move):
        return moves
    raise RefusedError("It does not end in an answer that is written as a move.")


def _last_answer(said: str, is_move: IsMove) -> list[str]:
    def find(forms: list[re.Pattern[str]]) -> list[tuple[int, int, list[str]]]:
        found = (match for form in forms for match in deque(form.finditer(said), MAX_MATCHES))
        return [(*match.span(1), _marked_moves(match[1], is_move)) for match in found]

    declared = find(_DECLARED)
    answers = [each for each in declared + find(_IMPLIED) + _bare_lines(said, is_move) if each[2]]
    answers = answers or [each for each in find(_EMPHASISED) if each[2]]
    # Of two that end together, the outer one.
    _, end, moves = max(answers, key=lambda each: (each[1], -each[0]), default=(0, 0, []))
    withdrawn = any(start > end for start, _, _ in declared)
    return [] if withdrawn else moves


def _bare_lines(said: str, is_move: IsMove) -> list[tuple[int, int, list[str]]]:
    """Each stretch of lines that hold nothing but moves."""
    found: list[tuple[int, int, list[str]]] = []
    for line in re.finditer(".+", said):
        if moves := _moves(_respelled(line[0]), is_move):
            follows = found and found[-1][1] + 1 == line.start()
            start, _, earlier = found.pop() if follows else (line.start(), 0, [])
            found.append((start, line.end(), earlier + moves))
    return found


def _marked_moves(content: str, is_move: IsMove) -> list[str]:
    """Inside a mark, the moves may be a list, and each may have a comment."""
    return _moves(_COMMENT.sub("", _LIST_MARK.sub("", _respelled(content))), is_move)


def _respelled(written: str) -> str:
    written = written.lower()
    for pattern, replacement in _SPELLINGS:
        written = pattern.sub(replacement, written)
    return written


def _moves(written: str, is_move: IsMove) -> list[str]:
    """Nothing, unless all of it is moves. A comma may stand between moves, or inside the one."""
    for parts in _SEPARATOR.split(written), [written.replace(",", " ")]:
        moves = [" ".join(words) for part in parts if (words := part.strip(" \t.!").split())]
        if all(map(is_move, moves)):
            return moves
    return []
