"""Carrying on from the games that a record already holds."""

from collections.abc import Callable

from solitaire_agents.evaluation.results import Tally
from solitaire_agents.records import GameRecord, Header, RecordWriter, Referee
from solitaire_agents.records.files import FilePath
from solitaire_envs.errors import InputError


def open_record(
    out: FilePath,
    header: Header,
    deals: range,
    deck: tuple[str, ...] | None,
    tally: Tally,
    progress: Callable[[int, int], None],
) -> RecordWriter:
    """A writer for `out`, once each of its games among `deals` is verified and in `tally`."""
    referee = Referee(header)

    def resume(game: GameRecord) -> None:
        if tally.games == len(deals):
            return
        if (game.deal, game.deck) != (None if deck else deals[tally.games], deck):
            wanted = "this deck" if deck else f"deal {deals[tally.games]}"
            raise InputError(
                f"{out} has {game.label} where {wanted} belongs; write to another file"
            )
        if game.assisted:
            raise InputError(f"{out} has an assisted game ({game.label}); write to another file")
        referee.check(game, str(out))
        tally.add(game)
        progress(tally.games, len(deals))

    return RecordWriter(out, header, resume)
