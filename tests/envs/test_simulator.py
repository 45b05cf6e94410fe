"""The simulator plays what the envs play, guesses fairly, and changes nothing that it is given."""

import copy
import pickle
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.chance import assert_uniform_by_place
from harness.wandering import same, wander_batch
from solitaire_envs import ENV_IDS, Simulator, States, sample_actions
from solitaire_envs.cards import CODES, FIRST_CARD
from solitaire_envs.errors import InputError
from solitaire_envs.spider.actions import DEAL, RESIGN

SPIDER = "Spider-2Suit-v0"
SETTINGS = [
    *((env_id, {"obs_type": "cards"}) for env_id in ENV_IDS),
    (SPIDER, {"reward": "shaped", "no_repeats": True, "deal_on_empty": True}),
    (POKER_SLIDE, {"reward": "win", "open_cards": True, "obs_dtype": "int8"}),
]
both_games = pytest.mark.parametrize("env_id", ONE_ID_A_GAME)


def walk(simulator, games=16, steps=150):
    """Each step of random games: the parents, the actions, the children and the rewards."""
    rng, states = np.random.default_rng(0), simulator.deal(range(games))
    for _ in range(steps):
        actions = sample_actions(states.masks, rng)
        children, rewards = simulator.step(states, actions)
        yield states, actions, children, rewards
        states = children


def midgame(simulator, games=16, steps=12):
    return [*walk(simulator, games, steps)][-1][2]


def equal(first, second):
    return pickle.dumps(first) == pickle.dumps(second)


@pytest.mark.parametrize(("env_id", "arguments"), SETTINGS)
def test_the_simulator_agrees_with_the_env_step_for_step(env_id, arguments):
    simulator, envs = Simulator(env_id, **arguments), gym.make_vec(env_id, 16, **arguments)
    observations, _ = envs.reset(options={"deal": range(16)})
    assert same(simulator.observe(simulator.deal(range(16))), observations)
    for parents, actions, children, rewards in walk(simulator, steps=250):
        observations, paid, terminated, _, info = envs.step(actions)
        for own, theirs in [
            (simulator.observe(children), observations),
            (simulator.hidden_cards(children), envs.hidden_cards()),
            (rewards, paid),
            (children.masks, info["action_mask"]),
            (children.scores, info["score"]),
            (children.won, info["is_success"]),
            (children.over, terminated),
        ]:
            assert same(own[~parents.over], theirs[~parents.over])
        assert equal(children[parents.over], parents[parents.over])
        assert not rewards[parents.over].any()
    assert parents.over.any()


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_whole_winning_game_reads_back_and_plays_on(env_id):
    deck, actions = stacked.winning_game(env_id)
    arguments = {"obs_type": "cards", "open_cards": True}
    simulator, env = Simulator(env_id, **arguments), gym.make(env_id, **arguments)
    observation, _ = env.reset(options={"deck": deck})
    for action in actions:
        states, rewards = simulator.step(simulator.from_observations([observation]), [action])
        observation, reward, *_ = env.step(action)
        assert same(simulator.observe(states)[0], observation) and rewards[0] == reward
    assert states.won[0] and simulator.from_observations([observation]).won[0]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_position_from_an_observation_looks_like_it(env_id):
    simulator, features = Simulator(env_id, obs_type="cards"), Simulator(env_id)
    for states, *_ in walk(simulator):
        observations = simulator.observe(states)
        guesses = features.from_observations(observations, seed=0)
        assert same(simulator.observe(guesses), observations)
        assert same(features.observe(guesses), features.observe(states))
        assert same(guesses.masks[~states.over], states.masks[~states.over])
        unseen = features.layout.split(features.observe(states))["unseen"].astype(np.int8)
        assert same(simulator.unseen(guesses), unseen) and same(simulator.unseen(states), unseen)


def test_without_repeats_a_position_from_an_observation_begins_its_history():
    simulator = Simulator(SPIDER, obs_type="cards", no_repeats=True)
    fewer = 0
    for parents, _, states, _ in walk(simulator, games=64):
        guesses = simulator.from_observations(simulator.observe(states), seed=0)
        assert (guesses.masks[:, :DEAL] >= states.masks[:, :DEAL]).all()
        fewer += (guesses.masks > states.masks).sum()
        fresh = (simulator.unseen(parents) != simulator.unseen(states)).any(axis=(1, 2))
        assert same(guesses.masks[fresh], states.masks[fresh])
    assert fewer


@both_games
def test_parents_never_change(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    parents = midgame(simulator)
    before, actions = copy.copy(parents), sample_actions(parents.masks, 0)
    simulator.step(parents, actions)
    cards = simulator.hidden_cards(parents).max(axis=1) * (actions != DEAL)
    simulator.step(parents, actions, turns_up=cards)
    simulator.resample_hidden(parents, 0)
    parents[:][0] = parents[1]
    for array in (parents.masks, parents.scores, parents.over, parents.won):
        array[...] = 1
    assert equal(parents, before)


@both_games
@pytest.mark.parametrize("way", ["from_observations", "resample_hidden", "a seed a row"])
def test_guesses_are_uniform(env_id, way):
    simulator = Simulator(env_id, obs_type="cards")
    states = midgame(simulator)[np.zeros(4000, int)]
    if way == "resample_hidden":
        guesses = simulator.resample_hidden(states, 1)
    else:
        seed = 1 if way == "from_observations" else np.arange(len(states))
        guesses = simulator.from_observations(simulator.observe(states), seed)
    true = simulator.hidden_cards(states)[0]
    drawn = simulator.hidden_cards(guesses)[:, true > 0]
    assert_uniform_by_place(drawn.tolist(), true[true > 0].tolist())


@both_games
def test_a_guess_depends_on_the_observation_and_the_seed_alone(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    states, seeds = midgame(simulator), np.arange(16, dtype=np.uint64) + np.uint64(2**63)
    observations, hidden = simulator.observe(states), simulator.hidden_cards
    guesses = hidden(simulator.from_observations(observations, 5))
    for twins in (states, simulator.resample_hidden(states, 9)):
        assert same(hidden(simulator.resample_hidden(twins, 5)), guesses)
    assert not same(hidden(simulator.from_observations(observations, 6)), guesses)
    whole = hidden(simulator.from_observations(observations, seeds))
    assert same(hidden(simulator.from_observations(observations[7:9], seeds[7:9])), whole[7:9])


@both_games
def test_a_step_turns_up_the_chosen_card(env_id):
    simulator, rng, turned = Simulator(env_id, obs_type="cards"), np.random.default_rng(0), 0
    for parents, actions, plain, _ in walk(simulator, steps=60):
        unseen = simulator.unseen(parents).reshape(len(parents), -1)
        cards = (sample_actions(unseen, rng) + FIRST_CARD) * (actions != DEAL)
        children, _ = simulator.step(parents, actions, turns_up=cards)
        shown = unseen - simulator.unseen(children).reshape(unseen.shape)
        chosen = (shown.sum(axis=1) == 1) & (cards > 0)
        assert same(shown[chosen].argmax(axis=1) + FIRST_CARD, cards[chosen])
        assert equal(children[~chosen], plain[~chosen])
        # What the children hide is still what their observations leave unseen.
        guesses = simulator.from_observations(simulator.observe(children), 0)
        assert same(simulator.unseen(guesses), simulator.unseen(children))
        assert same(guesses.masks[~children.over], children.masks[~children.over])
        turned += chosen.sum()
    assert turned > 50


def test_choosing_a_card_leaves_the_other_hidden_cards_uniform():
    simulator = Simulator(SPIDER)
    states = simulator.resample_hidden(simulator.deal([0])[np.zeros(20_000, int)], 0)
    actions = states.masks.argmax(axis=1)
    children, _ = simulator.step(states, actions, turns_up=np.full(len(states), CODES["7S"]))
    hidden = simulator.hidden_cards(children)
    drawn = hidden[:, hidden[0] > 0]
    assert_uniform_by_place(drawn.tolist(), drawn[0].tolist())
    places = np.nonzero(drawn == CODES["7S"])[1]
    assert abs(places.mean() - (drawn.shape[1] - 1) / 2) < 0.5


def test_states_index_assign_and_concatenate_as_an_array_does():
    simulator = Simulator(POKER_SLIDE)
    numbers = np.arange(10)
    states = simulator.deal(numbers)
    for index in (3, -1, np.s_[2:9:3], np.s_[::-1], [], [4, 4, -2], range(3), numbers % 3 == 0):
        chosen = np.atleast_1d(numbers[index])
        assert equal(states[index], simulator.deal(chosen))
        tree, expected = states[:], numbers.copy()
        tree[index], expected[index] = simulator.deal([99]), 99
        assert equal(tree, simulator.deal(expected))
    assert equal(States.concatenate([states[:4], states[:0], states[4:]]), states)
    assert equal(States.concatenate(list(states)), states)
    states[::-1] = states
    assert equal(states, simulator.deal(numbers[::-1]))
    for index in (10, [0, -11], 1.5, [[0]], (0, 1), [True], None):
        with pytest.raises(IndexError):
            states[index]
        with pytest.raises(IndexError):
            states[index] = states[0]


@both_games
def test_no_positions_are_a_batch_too(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    states = simulator.from_observations(simulator.observe(simulator.deal([])), 0)
    states, rewards = simulator.step(simulator.resample_hidden(states, 0), [], turns_up=[])
    assert len(states) == len(rewards) == len(states.masks) == len(simulator.unseen(states)) == 0


@both_games
def test_a_tree_takes_under_2_kb_a_position(env_id):
    roots = Simulator(env_id).deal(range(10))
    tracemalloc.start()
    tree = roots[np.arange(10_000) % 10]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 100 < peak / len(tree) < 2000


def test_states_and_simulators_pickle_and_damage_is_refused():
    simulator = Simulator(POKER_SLIDE)
    states = midgame(simulator)
    actions = sample_actions(states.masks, 0)
    twin, copied = pickle.loads(pickle.dumps((simulator, states)))
    assert equal(twin.step(copied, actions)[0], simulator.step(states, actions)[0])
    stored = bytearray(pickle.dumps(states))
    stored[-500] ^= 1
    with pytest.raises(InputError, match="damaged"):
        pickle.loads(stored)


def test_bad_input_is_refused_with_the_cause():
    simulator = Simulator(SPIDER, obs_type="cards")
    states = simulator.deal([0, 0])
    legal, seen = states.masks.argmax(axis=1), simulator.observe(states)
    other_rules = Simulator(SPIDER, deal_on_empty=True).deal([0, 0])
    for call, cause in [
        (lambda: simulator.deal([0, -1]), "from 0 to"),
        (lambda: simulator.deal(np.array([2**63], np.uint64)), "from 0 to"),
        (lambda: simulator.deal(np.array([0.5])), "whole number"),
        (lambda: simulator.deal(3), "list or an array"),
        (lambda: simulator.step(states, legal[:1]), r"shape \(2,\)"),
        (lambda: simulator.step(states, [0.0, 1.0]), "whole numbers"),
        (lambda: simulator.step(states, [legal[0], RESIGN]), "211 is illegal in position 1"),
        (lambda: simulator.step(states, [-2, 0]), "-2 is illegal in position 0"),
        (lambda: simulator.step(states, [10**6, 0], [0, 0]), "illegal in position 0"),
        (lambda: simulator.step(states, legal, [0, CODES["7D"]]), "7D for position 1.*not hidden"),
        (lambda: simulator.step(states, legal, [0, 260]), "260, which is no card"),
        (lambda: simulator.step(states, legal, [4]), "turns_up must have shape"),
        (lambda: simulator.step(states, [DEAL, DEAL], [0, 4]), "deal; give 0 for position 1"),
        (lambda: simulator.step(other_rules, legal), "deal_on_empty=True, not of"),
        (lambda: simulator.observe(Simulator(POKER_SLIDE).deal([0])), "are of PokerSlide-v0"),
        (lambda: simulator.unseen(seen), "must be States"),
        (lambda: simulator.from_observations(seen[0], 0), "must have shape"),
        (lambda: simulator.from_observations(seen * 0, 0), "position 0 is impossible"),
        (lambda: simulator.from_observations(seen / 55, 0), "not whole numbers"),
        (lambda: simulator.from_observations(seen, -1), "seed must be"),
        (lambda: simulator.resample_hidden(states, [1, 2, 3]), "seed must have shape"),
        (lambda: States.concatenate([states, other_rules]), "not of"),
        (lambda: States.concatenate([]), "at least one"),
        (lambda: states.__setitem__(0, states), "2 positions cannot be assigned to 1"),
        (lambda: States(seen), "come from a Simulator"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


@both_games
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_goes_back_to_its_clone_with_step_counts_and_later_deals(env_id, mode):
    envs, never_reset = (
        gym.make_vec(env_id, 4, autoreset_mode=mode, max_episode_steps=12) for _ in range(2)
    )
    envs.reset(seed=0)
    wander_batch(envs, 12)
    clone, shown = envs.clone_state(), envs.observe()
    expected = wander_batch(envs, 40)
    for target, states in [(envs, clone), (never_reset, pickle.loads(pickle.dumps(clone)))]:
        target.restore_state(states)
        assert same(target.observe(), shown)
        assert same(wander_batch(target, 40), expected)


def test_a_batch_takes_the_simulators_positions_and_keeps_its_own_stream():
    simulator = Simulator(POKER_SLIDE)
    envs, twin = (gym.make_vec(POKER_SLIDE, 4, max_episode_steps=5) for _ in range(2))
    for each in (envs, twin):
        each.reset(seed=0)
    clone = envs.clone_state()
    states, _ = simulator.step(clone[[0, 0, 0, 0]], [0, 1, 2, 3])
    wander_batch(envs, 3)
    envs.restore_state(states)
    assert same(envs.observe()[0], simulator.observe(states))
    assert same(wander_batch(envs, 6)[-1], wander_batch(twin, 6)[-1])
    for wrong, cause in [
        (states[:3], "3 positions for 4"),
        (Simulator(SPIDER).deal([0]), "are of"),
    ]:
        with pytest.raises(InputError, match=cause):
            envs.restore_state(wrong)


@pytest.mark.parametrize("arguments", [{}, {"open_cards": True}, {"no_repeats": True}])
def test_a_resigned_game_stays_ended(arguments):
    arguments = arguments | {"obs_type": "cards"}
    envs, simulator = gym.make_vec(SPIDER, 2, **arguments), Simulator(SPIDER, **arguments)
    envs.reset(seed=0)
    for _ in range(5):
        envs.step([DEAL, DEAL])
    seen, *_, info = envs.step([RESIGN, envs.action_masks()[1].argmax()])
    states = simulator.from_observations(seen, 0, info["action_mask"])
    assert (states.over.tolist(), states.won.any()) == ([True, False], False)
    assert same(states.masks, info["action_mask"])
    after, rewards = simulator.step(states, sample_actions(states.masks, 0))
    assert after.over[0] and rewards[0] == 0 and same(simulator.observe(after)[0], seen[0])


@pytest.mark.parametrize(("env_id", "rules"), [(SPIDER, {"no_repeats": True}), (POKER_SLIDE, {})])
def test_with_its_mask_a_position_has_the_envs_actions_and_ending(env_id, rules):
    simulator = Simulator(env_id, obs_type="cards", **rules)
    for _, _, states, _ in walk(simulator):
        guesses = simulator.from_observations(simulator.observe(states), 0, states.masks != 0)
        assert same(*([s.masks, s.over, s.won, s.scores] for s in (guesses, states)))
    assert states.over.any()


def test_masks_that_do_not_fit_the_observations_are_refused():
    simulator = Simulator(POKER_SLIDE, obs_type="cards")
    seen, masks = simulator.observe(states := simulator.deal([0, 1])), states.masks
    for wrong, cause in [
        (masks[0], r"shape \(2, 81\)"),
        (masks / 2, "only 0 and 1"),
        (masks | 1, "mask 0 has action 20, which is illegal"),
    ]:
        with pytest.raises(InputError, match=cause):
            simulator.from_observations(seen, 0, wrong)


def test_a_spider_position_takes_under_650_bytes():
    states = Simulator("Spider-4Suit-v0").deal(range(1000))
    assert len(pickle.dumps(states)) < 650 * len(states)
