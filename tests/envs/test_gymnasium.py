"""What Gymnasium expects of a single env."""

import copy
import random
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from harness import OBS_TYPES, ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.wandering import same, wander
from solitaire_envs import ENV_IDS, sample_actions

INFO_TYPES = {
    "action_mask": np.ndarray,
    "score": int,
    "is_success": bool,
    "deal": int,
    "illegal": bool,
}
ILLEGAL_AT_FIRST = 77  # From a column to itself; from an unused reserve.

every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def test_the_ids():
    assert ENV_IDS == ("Spider-1Suit-v0", "Spider-2Suit-v0", "Spider-4Suit-v0", "PokerSlide-v0")


@every_id
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_the_checker_passes_without_warnings(env_id, obs_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        env = gym.make(f"solitaire_envs:{env_id}", obs_type=obs_type)
        check_env(env.unwrapped)
        env.reset()
        wander(env, 3)


@every_id
def test_every_reset_and_step_has_the_same_types(env_id):
    env = gym.make(env_id)
    results = [env.reset(seed=0), env.step(ILLEGAL_AT_FIRST), *wander(env, 200)]
    assert sum(len(result) == 2 for result in results) > 1
    for observation, *outcome, info in results:
        assert (observation.dtype, observation.ndim) == (np.float32, 1)
        assert [type(value) for value in outcome] in ([], [float, bool, bool])
        assert {key: type(value) for key, value in info.items()} == INFO_TYPES
        assert info["action_mask"].dtype == np.int8


@every_id
def test_the_action_space_samples_with_either_mask(env_id):
    env = gym.make(env_id, on_illegal="raise")
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    for _ in range(2):
        *_, info = env.step(env.action_space.sample(info["action_mask"]))
        *_, info = env.step(env.action_space.sample(env.get_wrapper_attr("action_masks")()))
        assert not info["illegal"]


@every_id
@pytest.mark.parametrize("kind", [int, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_an_action_may_be_any_kind_of_whole_number(env_id, kind):
    env = gym.make(env_id)
    action = sample_actions(env.reset(seed=0)[1]["action_mask"], 0)
    expected = env.step(action)
    env.reset(seed=0)
    assert same(env.step(kind(action)), expected)


@every_id
def test_the_seed_alone_decides_and_global_random_state_is_left_alone(env_id):
    def trajectory(seed, global_seed):
        random.seed(global_seed)
        np.random.seed(global_seed)
        env = gym.make(env_id)
        results = [env.reset(seed=seed), *wander(env, 150)]
        assert env.unwrapped.np_random_seed == seed
        assert random.random() == random.Random(global_seed).random()
        assert np.random.random() == np.random.RandomState(global_seed).random()
        return results

    assert same(trajectory(5, global_seed=1), trajectory(5, global_seed=2))
    assert not same(trajectory(5, global_seed=1), trajectory(6, global_seed=1))


@every_id
def test_unseeded_envs_differ(env_id):
    deals = [gym.make(env_id).reset()[1]["deal"] for _ in range(2)]
    assert len({*deals, *gym.make_vec(env_id, 2).reset()[1]["deal"].tolist()}) == 4


@every_id
def test_results_are_the_callers_to_keep_and_to_change(env_id):
    env, twin = gym.make(env_id), gym.make(env_id)
    kept = [env.reset(seed=0), *wander(env, 5)]
    assert same(kept, [twin.reset(seed=0), *wander(twin, 5)])
    for array in (kept[-1][0], kept[-1][4]["action_mask"], env.unwrapped.action_masks()):
        array[:] = 1
    assert same(wander(env, 5), wander(twin, 5))


@every_id
@pytest.mark.parametrize("limit", [None, 7, 1500])
def test_time_limit_alone_truncates_and_illegal_steps_count(env_id, limit):
    env = gym.make(env_id, max_episode_steps=limit)
    env.reset(seed=0)
    steps = limit or (200 if env_id == POKER_SLIDE else 1000)
    results = [env.step(ILLEGAL_AT_FIRST)[1:4] for _ in range(steps)]
    assert results == [(-1, False, False)] * (steps - 1) + [(-1, False, True)]


@every_id
def test_a_refused_first_reset_leaves_the_env_as_good_as_new(env_id):
    env, twin = gym.make(env_id), gym.make(env_id)
    with pytest.raises(ValueError, match="tuesday"):
        env.reset(options={"deck": "tuesday KS QS"})
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    assert same(*([e.reset(options={"deal": 11}), *wander(e, 3)] for e in (env, twin)))


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_normalised_observations_are_standard_scores(env_id):
    env, plain = wrappers.NormalizeObservation(gym.make(env_id)), gym.make(env_id)
    seen, raw = ([r[0] for r in [e.reset(seed=0), *wander(e, 200)]] for e in (env, plain))
    varying = np.std(raw, axis=0) > 0.1
    expected = (raw[-1] - np.mean(raw, axis=0))[varying] / np.std(raw, axis=0)[varying]
    assert seen[-1][varying] == pytest.approx(expected, abs=0.01)


@every_id
def test_the_spec_survives_json(env_id):
    env = gym.make(env_id, deals=(2**32, 10), obs_type="cards", reward="win", illegal_reward=-0.5)
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert same(*([e.reset(seed=0), e.step(ILLEGAL_AT_FIRST), *wander(e, 9)] for e in (env, again)))


@every_id
def test_common_wrappers_keep_the_mask_and_count_the_episode(env_id):
    env = wrappers.RecordEpisodeStatistics(gym.make(env_id, reward="win"))
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(wrappers.FlattenObservation(env)))
    env = wrappers.FrameStackObservation(wrappers.TimeAwareObservation(env), 2)
    deck, actions = stacked.winning_game(env_id)
    options = {"deck": deck}
    before = copy.deepcopy(options)
    _, info = env.reset(options=options)
    for action in actions:
        assert info["action_mask"][action]
        observation, _, terminated, _, info = env.step(action)
    assert observation.shape == env.observation_space.shape
    assert (terminated, info["episode"]["r"], info["episode"]["l"]) == (True, 1, len(actions))
    assert options == before


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_record_video(env_id, tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = wrappers.RecordVideo(gym.make(env_id, render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0)
    wander(env, 3)
    height, width, _ = env.unwrapped.render().shape
    env.close()
    (path,) = tmp_path.glob("videos/*.mp4")
    with moviepy.VideoFileClip(path) as clip:
        assert (clip.size, clip.fps) == ([width, height], env.metadata["render_fps"])
        assert clip.n_frames >= 3


def test_sample_actions_is_uniform_over_the_legal_and_accepts_an_ended_game():
    masks = np.tile(np.array([[1, 0, 0, 1, 1], [0, 0, 0, 0, 0]], np.int8), (3000, 1))
    actions = sample_actions(masks, np.random.default_rng(0))
    assert np.bincount(actions[::2]) == pytest.approx([1000, 0, 0, 1000, 1000], rel=0.1)
    assert not actions[1::2].any()
    assert sample_actions([False, True], np.random.default_rng(0)) == 1
