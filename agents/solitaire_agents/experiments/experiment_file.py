"""An experiment's TOML file, read into a study and the arguments of `train` for each variant."""

import difflib
import json
import re
from pathlib import Path
from typing import Any

import tomli

from solitaire_agents.experiments.study import MANIFEST, Study
from solitaire_agents.learning import settings
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, bare_id, one_of, whole_number

Options = dict[str, Any]

MAX_FILE_BYTES = 2**20
MAX_RUNS = 1000
MAX_GAMES = 100_000
DEFAULT_SEEDS, DEFAULT_GAMES = 5, 1000
# Checkpoints are chosen on validation deals too, so a study's begin after all of those.
FIRST_DEALS = {
    "validation": DEAL_SETS["validation"][0] + settings.MAX_GAMES,
    "test": DEAL_SETS["test"][0],
}
STUDY_KEYS = ("env_id", "seeds", "games", "deals", "variants")
TEXT_OPTIONS = ("algo", "policy", "callback", "init", "device")
TRAIN_OPTIONS = (
    *TEXT_OPTIONS,
    *("steps", "deals", "imitate", "checkpoint_every", "validation_games", "threads"),
)
TRAINING_KEYS = (*TRAIN_OPTIONS, *settings.RANGES, *settings.NOT_FOR_THE_ALGORITHM)
# It names a folder, on any system.
_VARIANT_NAME = re.compile(r"[^\W_]([\w .,+=-]{0,62}\w)?")


def read_experiment(path: Path, folder: Path) -> tuple[Study, dict[str, Options]]:
    """It checks the keys. Only `train` can tell whether their values fit together."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes")
    content = path.read_bytes()
    try:
        table = tomli.loads(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    try:
        return _study_of(_tidy(table), folder)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _study_of(table: dict[str, Any], folder: Path) -> tuple[Study, dict[str, Options]]:
    _check_keys(table, (*STUDY_KEYS, *TRAINING_KEYS), "")
    env_id, variants = table.get("env_id"), _variants(table.get("variants"))
    if not isinstance(env_id, str):
        raise InputError('it needs a line such as env_id = "Spider-1Suit-v0", above the variants')
    seeds = _seeds(table.get("seeds", DEFAULT_SEEDS))
    if len(seeds) * len(variants) > MAX_RUNS:
        raise InputError(f"variants × seeds must be at most {MAX_RUNS:,}")
    deals = table.get("deals", "validation")
    if not isinstance(deals, str):
        raise InputError(
            'above the variants, deals is "validation" or "test"; '
            "to limit the deals that a variant trains on, put deals inside it"
        )
    game = description_of(env_id)
    study = Study(
        folder=folder,
        env_id=bare_id(env_id),
        variants=list(variants),
        seeds=seeds,
        deals=one_of("deals", deals, FIRST_DEALS),
        first_deal=FIRST_DEALS[deals],
        games=whole_number("games", table.get("games", DEFAULT_GAMES), 1, MAX_GAMES),
        scores=game.scores,
        score_reach=game.score_reach,
    )
    shared = {key: value for key, value in table.items() if key not in STUDY_KEYS}
    return study, {name: _train_options(env_id, shared | own) for name, own in variants.items()}


def _tidy(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may have dashes, as options do, and a whole number may be written like `1e6`."""
    tidy = {
        key.replace("-", "_"): int(value)
        if isinstance(value, float) and value.is_integer()
        else value
        for key, value in table.items()
    }
    if len(tidy) < len(table):
        raise InputError("a key is given twice, once with dashes and once with underscores")
    return tidy


def _check_keys(table: dict[str, Any], known: tuple[str, ...], place: str) -> None:
    for key, value in table.items():
        if key in known:
            continue
        if key in STUDY_KEYS:
            advice = "it holds for the whole study, so move it above the first variant"
        elif close := difflib.get_close_matches(key.lower(), [*known, "seeds"], n=1):
            advice = f"did you mean {close[0]}?"
        elif isinstance(value, dict) and place:
            advice = 'put a name that has a dot in quotes, as in [variants."lr 0.1"]'
        else:
            advice = f"the keys are {', '.join(sorted(set(known)))}"
        raise InputError(f"there is no key {key!r}{place}: {advice}")


def _variants(given: Any) -> dict[str, dict[str, Any]]:
    if not (isinstance(given, dict) and given and all(isinstance(v, dict) for v in given.values())):
        raise InputError("it needs a table for each variant, such as [variants.usual]")
    if len({name.casefold() for name in given}) < len(given):
        raise InputError("the names of variants must differ by more than case: they name folders")
    variants = {name: _tidy(table) for name, table in given.items()}
    for name, table in variants.items():
        if not _VARIANT_NAME.fullmatch(name) or name.casefold() == MANIFEST:
            raise InputError(
                f"{name!r} cannot name a variant's folder: use up to 64 letters and digits, "
                "with spaces and _.,+=- between them"
            )
        _check_keys(table, TRAINING_KEYS, f" in the variant {name}")
        if isinstance(deals := table.get("deals"), str) and deals in FIRST_DEALS:
            raise InputError(
                f'in the variant {name}, deals would be what it trains on: move deals = "{deals}" '
                "above the first variant"
            )
    return variants


def _seeds(given: Any) -> list[int]:
    if not isinstance(given, list):
        return list(range(whole_number("seeds", given, 1, MAX_RUNS)))
    seeds = [whole_number("each of seeds", seed, 0, 2**63 - 1) for seed in given]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError("seeds must be a count, or a list of seeds that has none twice")
    return seeds


def _train_options(env_id: str, table: dict[str, Any]) -> Options:
    for key in TEXT_OPTIONS:
        if not isinstance(table.get(key, ""), str):
            raise InputError(f"{key} must be text, in quotes, not {table[key]!r}")
    options = {key: value for key, value in table.items() if key in TRAIN_OPTIONS}
    tuning = {key: value for key, value in table.items() if key not in TRAIN_OPTIONS}
    return {"env_id": env_id, **options, "tuning": tuning}
