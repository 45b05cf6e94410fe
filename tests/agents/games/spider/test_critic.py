import numpy as np
import pytest

from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.critic import files, graph, lessons, network, train
from solitaire_agents.games.spider.planner.critic.gradient import (
    BACKWARD_PASS,
    CONTRAST,
    LEAST_DOUBT,
    gradient_of,
)
from solitaire_agents.games.spider.planner.critic.sketch import MOST_RUNS
from solitaire_agents.games.spider.planner.evaluators import load_evaluator, shipped_path
from solitaire_agents.games.spider.planner.network import chance_of
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.selfplay import training_env
from solitaire_agents.games.spider.planner.tree import UNEVALUATED
from solitaire_agents.storage.tensor_files import read_tensors, write_tensors
from solitaire_envs.cards import FIRST_CARD
from solitaire_envs.checks.arguments import DEAL_SETS
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL

pytestmark = pytest.mark.slow

VALIDATION = DEAL_SETS["validation"][0]
COURSE = train.COURSES[max(train.COURSES)]


@pytest.fixture(scope="module")
def critics():
    return files.load_critic(files.SHIPPED_CRITIC)


@pytest.fixture(scope="module")
def studied(critics):
    return np.concatenate(train.study_deals(COURSE, critics, VALIDATION), dtype=lessons.LESSON)


def forward(critics, lesson):
    """What the network keeps of each of one lesson's ends, and their log-odds."""
    passes = np.zeros(1, BACKWARD_PASS)
    gradient_of(critics, lesson[None], passes)
    kept = passes["forward"][0, : lesson["count"]]
    corrections = network.OUTPUT_SCALE * kept["total"].astype(float) @ critics["output"][0]
    return kept, lesson["sketches"]["log_odds"][: lesson["count"]] + corrections


def planner_after(deals, critics, reviewed):
    """A planner that has searched the first validation deal after that many deals."""
    env, evaluators = training_env(1), load_evaluator(shipped_path(1), 1)
    observation, _ = env.reset(options={"deal": VALIDATION})
    for _ in range(deals):
        observation = env.step(DEAL)[0]
    planner = Searcher(evaluators, COURSE.budget._replace(reviewed=reviewed), critics)
    planner.read(observation.view(CARDS.dtype)[0])
    planner.search_real(np.zeros(1, PLAN)[0], 100)
    return planner


def test_the_compiled_network_is_the_plain_one(critics, studied):
    critic = critics[0]
    for lesson in studied[::40]:
        kept = forward(critics, lesson)[0][0]
        built = kept["graph"]
        features, edges = built["features"][: built["feature_count"]], built["edges"]
        edges = edges[: built["edge_count"]]
        states = np.zeros((built["vertex_count"], network.WIDTH))
        np.add.at(states, features["vertex"], critic["features"][features["number"]])
        states[0] += network.INPUT_SCALE * lesson["sketches"]["log_odds"][0] * critic["log_odds"][0]
        for gates, bias, up, down in zip(*critic[["gates", "biases", "up", "down"]], strict=True):
            heard = np.zeros_like(states)
            np.add.at(heard, edges["vertex"], gates[edges["kind"]] * states[edges["other"]])
            states += np.maximum(heard @ up + bias, 0) @ down
        assert kept["total"] == pytest.approx(states.sum(axis=0), abs=1e-3)


@pytest.mark.parametrize("name", network.CRITIC.names)
def test_the_gradient_is_that_of_the_level_and_the_differences(critics, studied, name):
    lesson = next(each for each in studied if each["count"] == 4 and each["chance"] < 0.9)
    before = forward(critics, lesson)[1]
    misses = chance_of(before) - lesson["targets"]
    errors = misses.mean() + CONTRAST * (misses - misses.mean())
    errors /= lesson["chance"] * (1 - lesson["chance"]) + LEAST_DOUBT
    slope = gradient_of(critics, lesson[None], np.zeros(1, BACKWARD_PASS))[name]

    moved, step = critics.copy(), 1e-3 / np.linalg.norm(slope)
    moved[name] += step * slope
    gain = errors @ (forward(moved, lesson)[1] - before)
    assert gain == pytest.approx(step * np.square(slope).sum(), rel=0.05)


def test_an_outdated_lesson_teaches_differences_and_no_level(critics, studied):
    lesson = next(each for each in studied if each["count"] == 4 and each["chance"] < 0.9).copy()
    log_odds = forward(critics, lesson)[1]
    # The critic's own differences, at a lower level.
    lesson["targets"] = chance_of(log_odds - 1)
    lesson["chance"] = lesson["targets"][0]

    def size_of_slope(outdated):
        slopes = gradient_of(critics, lesson[None], np.zeros(1, BACKWARD_PASS), outdated)
        return np.linalg.norm(slopes.view(np.float32))

    with_right_differences = size_of_slope(1)
    assert size_of_slope(0) > 1000 * with_right_differences
    lesson["targets"][1] -= 0.1
    assert size_of_slope(1) > 1000 * with_right_differences


def test_a_sketch_accounts_for_every_card(studied):
    sketches = studied["sketches"][:, 0]
    shown = np.arange(MOST_RUNS) < sketches["runs"][:, :, None]
    for rank in range(1, 14):
        face_up = (shown & (sketches["ends"] <= rank) & (rank <= sketches["heads"])).sum((1, 2))
        assert (face_up + sketches["unseen"][:, rank] + sketches["completed"] == 8).all()
    hidden = (sketches["face_down"] + sketches["turning"]).sum(axis=1) + 10 * sketches["deals_left"]
    assert (hidden == sketches["unseen"].sum(axis=1)).all()
    assert set(sketches["deals_left"]) == set(range(6))


def test_the_order_of_the_columns_changes_nothing(critics, studied):
    for lesson in studied[::40]:
        other = lesson.copy()
        for name in "face_down", "turning", "runs", "heads", "ends":
            other["sketches"][name] = np.roll(lesson["sketches"][name], 3, axis=1)
        assert forward(critics, other)[1] == pytest.approx(forward(critics, lesson)[1], abs=1e-4)


def test_the_fullest_table_fits_its_graph(critics):
    lesson = np.zeros(1, lessons.LESSON)[0]
    lesson["count"] = 1
    for name in "runs", "heads", "ends":  # Equal runs have the most edges.
        lesson["sketches"][name] = MOST_RUNS
    built = forward(critics, lesson)[0][0]["graph"]
    assert built["vertex_count"] == graph.MOST_VERTICES
    assert built["feature_count"] <= len(built["features"])
    assert 6000 < built["edge_count"] <= len(built["edges"])


@pytest.mark.parametrize("reviewed", [1, 3, 100])
def test_a_review_changes_the_values_and_leaves_the_best_end_best(critics, reviewed):
    plain, planner = planner_after(3, None, 0), planner_after(3, critics, reviewed)
    before, after = (
        each.search["nodes"]["log_odds"][: each.search["count"]] for each in (plain, planner)
    )
    kept = after != UNEVALUATED
    corrections = np.unique((after[kept] - before[kept]).round(4))
    assert min(reviewed, 4) <= len(corrections) <= 2 * reviewed and 0 not in corrections
    assert after[planner.search["best"]] == after.max()
    assert planner.chance == pytest.approx(chance_of(after.max()))


def test_the_shipped_critic_foretells_searches_better_than_the_evaluator_alone(critics, studied):
    corrected = np.array([forward(critics, lesson)[1][0] for lesson in studied])
    with_it, without = (
        np.abs(chance_of(log_odds) - studied["targets"][:, 0]).mean()
        for log_odds in (corrected, studied["sketches"]["log_odds"][:, 0])
    )
    assert with_it < 0.75 * without


def test_targets_are_higher_where_they_count_what_the_larger_search_finds(critics, studied):
    course = COURSE._replace(counts_larger_search=False)
    without = np.concatenate(train.study_deals(course, critics, VALIDATION), dtype=lessons.LESSON)
    assert without["sketches"].tobytes() == studied["sketches"].tobytes()
    assert (studied["targets"] - without["targets"])[:, 0].mean() > 0.001


def test_draws_show_each_unseen_card_first_by_its_odds():
    unseen = np.zeros(52, np.int8)
    unseen[[0, 8, 48]] = 1, 2, 5
    draws, odds = lessons.rank_draws(unseen, np.random.default_rng(0))
    assert (draws[:, 0] - FIRST_CARD).tolist() == [0, 8, 48]
    assert odds.tolist() == [1 / 8, 2 / 8, 5 / 8]
    assert all((np.bincount(draw - FIRST_CARD, minlength=52) == unseen).all() for draw in draws)


def test_a_file_that_is_newer_or_lacks_an_array_is_refused(tmp_path):
    tensors, notes = read_tensors(files.SHIPPED_CRITIC)
    write_tensors(tmp_path / "newer", tensors, {"format_version": "2"})
    write_tensors(tmp_path / "cut", tensors | {"up": tensors["up"][1:]}, notes)
    for name, cause in ("newer", "format '2'.*upgrade"), ("cut", "does not hold"):
        with pytest.raises(ValueError, match=cause):
            files.load_critic(tmp_path / name)


def test_training_gives_the_same_weights_whatever_the_stops_and_threads(tmp_path, monkeypatch):
    for name, value in ("TASKS_A_ROUND", 2), ("DEALS_A_TASK", 1), ("STEPS_A_ROUND", 3):
        monkeypatch.setattr(train, name, value)
    monkeypatch.setattr(train, "COURSES", {0: train.COURSES[0], 2: COURSE})

    def trained(name, rounds, **options):
        train.train(tmp_path / name, rounds=rounds, **options)
        return files.load_critic(tmp_path / name).tobytes()

    assert trained("stopped", 2) != trained("stopped", 4) == trained("whole", 4, threads=1)
    with pytest.raises(ValueError, match="write to another file"):
        trained("stopped", 5, seed=1)
    with pytest.raises(ValueError, match="rounds"):
        trained("short", 1)
