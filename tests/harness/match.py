"""The product and the reference, played side by side."""

import gymnasium as gym
import numpy as np

from harness import OBS_TYPES, POKER_SLIDE
from reference import observations
from reference.poker_slide import PokerSlide
from reference.spider import Spider


def reference_game(env_id, deck, **arguments):
    return (PokerSlide if env_id == POKER_SLIDE else Spider)(list(deck), **arguments)


class Match:
    """One game in an env of each observation type and in the reference, compared at every step."""

    def __init__(self, env_id, deck, **arguments):
        self.game = reference_game(env_id, deck, **arguments)
        self.fields = observations.POKER_SLIDE if env_id == POKER_SLIDE else observations.SPIDER
        self.envs = {
            obs_type: gym.make(env_id, obs_type=obs_type, **arguments).unwrapped
            for obs_type in OBS_TYPES
        }
        self.actions = []
        self.rewards = []
        self.plays = self.game.plays()
        for obs_type, env in self.envs.items():
            self.compare(obs_type, *env.reset(options={"deck": deck}), illegal=False)

    def step(self, action):
        illegal = action not in self.plays
        expected = -1 if illegal else self.game.play(self.plays[action])
        self.actions.append(action)
        self.rewards.append(expected)
        self.plays = self.game.plays()
        for obs_type, env in self.envs.items():
            observation, reward, terminated, truncated, info = env.step(action)
            self.compare(obs_type, observation, info, illegal)
            assert (reward, terminated, truncated) == (expected, self.game.ended, False)

    def follow(self, actions):
        for action in actions:
            assert action in self.plays
            self.step(action)
        return self

    def play_out(self, player, rng, limit=1000):
        while not self.game.ended and len(self.actions) < limit:
            self.step(player(self.game, self.plays, rng))
        return self

    def compare(self, obs_type, observation, info, illegal):
        env, game = self.envs[obs_type], self.game
        shown = {name: field.tolist() for name, field in env.layout.split(observation).items()}
        assert shown == self.fields[obs_type](game)
        assert observation in env.observation_space
        mask = info.pop("action_mask")
        assert np.flatnonzero(mask).tolist() == sorted(self.plays)
        assert mask.tolist() == env.action_masks().tolist()
        assert mask.sum() == len(self.plays)
        assert bool(self.plays) != game.ended
        assert info == {"score": game.score, "is_success": game.won, "deal": -1, "illegal": illegal}
