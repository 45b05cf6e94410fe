"""Two records side by side, with the luck of each game taken out."""

import dataclasses

import numpy as np
import scipy

from solitaire_agents.analysis import luck
from solitaire_agents.analysis.games import Reviewer
from solitaire_agents.analysis.review import chosen_games
from solitaire_agents.analysis.work import Progress, effort_for, for_each_game
from solitaire_agents.evaluation.comparison import Comparison, Difference, compare
from solitaire_agents.records.files import FilePath, read_header
from solitaire_agents.registry.analysts import scale_of
from solitaire_envs.errors import InputError


def compare_adjusted(
    a: FilePath,
    b: FilePath,
    *,
    effort: float | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Comparison:
    """As `compare`, with `adjusted` too: the win rate or, in Poker Slide, the score less its luck.

    Its `p_value` is that of the paired t-test. Its interval is never wider than the plain one.
    The keywords are those of `review`.
    """
    plain = compare(a, b)
    if plain.a.shipped or plain.b.shipped:
        raise InputError(
            "shipped results have no moves, so their luck is not known; record the baseline with "
            "solitaire eval --out, and compare with that"
        )
    env_id, headers = plain.rules["env_id"], (read_header(a), read_header(b))
    of_a, of_b = (
        {(game.deal, game.deck): game for game in chosen_games(path, None, None).values()}
        for path in (a, b)
    )
    sides = [[side[start] for start in of_a if start in of_b] for side in (of_a, of_b)]
    games = [(header, game) for header, side in zip(headers, sides, strict=True) for game in side]
    found = for_each_game(Reviewer.luck, games, effort_for(env_id, effort), jobs, progress)
    by_side = np.reshape(found, (2, -1))

    estimates, warnings = [], list(plain.warnings)
    for letter, header, side, lucks in zip("AB", headers, sides, by_side, strict=True):
        estimates.append(luck.estimate_of(header, side, lucks))
        warnings += [f"{letter}: {text}" for text in luck.warnings_of(header, side, lucks)]
    adjusted = plain.win_rate if scale_of(env_id).measure == "win" else plain.mean_score
    if any(side.coefficient for side in estimates):
        adjusted = _difference(env_id, estimates[0].values, estimates[1].values, adjusted)
    return dataclasses.replace(plain, adjusted=adjusted, warnings=warnings)


def _difference(env_id: str, a: luck.Values, b: luck.Values, plain: Difference) -> Difference:
    gaps = a - b
    varies = np.ptp(gaps) > 1e-12  # If not, the test has no evidence, and no answer.
    return Difference(
        a=float(a.mean()),
        b=float(b.mean()),
        difference=float(gaps.mean()),
        difference_ci=luck.narrower(luck.gap_interval(env_id, gaps), plain.difference_ci),
        a_better=int((gaps > 0).sum()),
        b_better=int((gaps < 0).sum()),
        p_value=float(scipy.stats.ttest_1samp(gaps, 0).pvalue) if varies else 1.0,
    )
