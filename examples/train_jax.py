"""Masked PPO in the style of PureJaxRL: one jitted program, which calls out to the native batch.

Needs `pip install . jax`. Run it as: python examples/train_jax.py [--steps N]
"""

import argparse
import itertools
from typing import NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental import io_callback
from numpy.typing import NDArray

import solitaire_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--envs", type=int, default=64, help="games played at once")
parser.add_argument("--games", type=int, default=200, help="validation deals to evaluate on")
args = parser.parse_args()

ENV_ID = "PokerSlide-v0"
ROLLOUT, MINIBATCHES, EPOCHS, WIDTH = 32, 4, 2, 64
LEARNING_RATE, MAX_GRAD_NORM = 2e-3, 0.5
GAMMA, GAE_LAMBDA = 0.5, 0.85  # A plain MLP can learn only short-term rewards.
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT = 0.2, 0.5, 0.005
SEEN_AS = {"obs_type": "features"}
UPDATES = max(1, args.steps // (ROLLOUT * args.envs))

Layers = list[tuple[Array, Array]]
Network = dict[str, Layers]


class Adam(NamedTuple):
    steps: Array
    mean: Network
    square: Network


class Transition(NamedTuple):
    observations: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    rewards: Array
    ends: Array


# The games' state lives here, outside JAX. With same-step autoreset, every step is a move.
envs = gym.make_vec(ENV_ID, args.envs, autoreset_mode="SameStep", obs_dtype="int8", **SEEN_AS)
(FEATURES,), ACTIONS = envs.single_observation_space.shape, int(envs.single_action_space.n)
STEP_SHAPES = (
    jax.ShapeDtypeStruct((args.envs, FEATURES), np.int8),
    jax.ShapeDtypeStruct((args.envs, ACTIONS), np.int8),
    jax.ShapeDtypeStruct((args.envs,), np.float32),
    jax.ShapeDtypeStruct((args.envs,), np.bool_),
)


def step_on_host(actions: Array) -> tuple[NDArray, ...]:
    observations, rewards, terminated, truncated, info = envs.step(np.asarray(actions))
    return observations, info["action_mask"], rewards.astype(np.float32), terminated | truncated


def new_layers(key: Array, outputs: int, last_gain: float) -> Layers:
    shapes = itertools.pairwise([FEATURES, WIDTH, WIDTH, outputs])
    parts = zip(jax.random.split(key, 3), shapes, [2**0.5, 2**0.5, last_gain], strict=True)
    return [
        (gain * jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
        for key, shape, gain in parts
    ]


def forward(network: Network, observations: Array, masks: Array) -> tuple[Array, Array]:
    """Log-probabilities, so low for an illegal action that it is never drawn, and values."""

    def through(layers: Layers) -> Array:
        x = observations.astype(jnp.float32)
        for weights, bias in layers[:-1]:
            x = jnp.tanh(x @ weights + bias)
        return x @ layers[-1][0] + layers[-1][1]

    logits = jnp.where(masks != 0, through(network["actor"]), -1e8)
    return jax.nn.log_softmax(logits), through(network["critic"])[:, 0]


def loss(network: Network, batch: Transition, advantages: Array) -> Array:
    log_probs, values = forward(network, batch.observations, batch.masks)
    ratio = jnp.exp(log_probs[jnp.arange(len(values)), batch.actions] - batch.log_probs)
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratio * scaled, ratio.clip(1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
    error = values - (batch.values + advantages)
    return (-gain + VALUE_WEIGHT * error**2 - ENTROPY_WEIGHT * entropy).mean()


def learn(state: tuple[Network, Adam], batch: tuple[Transition, Array]) -> tuple[tuple, None]:
    """One step of Adam with clipped gradients, written out so that the example needs only JAX."""
    network, adam = state
    gradients = jax.grad(loss)(network, *batch)
    norm = jnp.sqrt(sum((part**2).sum() for part in jax.tree.leaves(gradients)))
    gradients = jax.tree.map(lambda g: g * jnp.minimum(1, MAX_GRAD_NORM / norm), gradients)
    steps = adam.steps + 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, adam.mean, gradients)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g**2, adam.square, gradients)
    rate = LEARNING_RATE * jnp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
    network = jax.tree.map(lambda w, m, s: w - rate * m / (s**0.5 + 1e-5), network, mean, square)
    return (network, Adam(steps, mean, square)), None


def update(state: tuple, key: Array) -> tuple[tuple, None]:
    network, adam, seen = state
    play_key, order_key = jax.random.split(key)

    def play(seen: tuple[Array, Array], key: Array) -> tuple[tuple[Array, Array], Transition]:
        log_probs, values = forward(network, *seen)
        actions = jax.random.categorical(key, log_probs)
        # Ordered, since each step changes the games.
        observations, masks, rewards, ends = io_callback(
            step_on_host, STEP_SHAPES, actions, ordered=True
        )
        taken = log_probs[jnp.arange(args.envs), actions]
        return (observations, masks), Transition(*seen, actions, taken, values, rewards, ends)

    def advantage(later: tuple[Array, Array], step: Transition) -> tuple[tuple, Array]:
        later_advantage, later_value = later
        discount = GAMMA * ~step.ends
        error = step.rewards + discount * later_value - step.values
        estimate = error + discount * GAE_LAMBDA * later_advantage
        return (estimate, step.values), estimate

    seen, rollout = jax.lax.scan(play, seen, jax.random.split(play_key, ROLLOUT))
    last = jnp.zeros(args.envs), forward(network, *seen)[1]
    _, advantages = jax.lax.scan(advantage, last, rollout, reverse=True)

    epochs = jnp.tile(jnp.arange(ROLLOUT * args.envs), (EPOCHS, 1))
    order = jax.random.permutation(order_key, epochs, axis=1, independent=True)
    order = order.reshape(EPOCHS * MINIBATCHES, -1)
    batches = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:])[order], (rollout, advantages))
    (network, adam), _ = jax.lax.scan(learn, (network, adam), batches)
    return (network, adam, seen), None


@jax.jit
def train(network: Network, seen: tuple[Array, Array], key: Array) -> Network:
    zeros = jax.tree.map(jnp.zeros_like, network)
    state = network, Adam(jnp.zeros(()), zeros, zeros), seen
    return jax.lax.scan(update, state, jax.random.split(key, UPDATES))[0][0]


class Trained:
    """A network as an agent, which plays whole batches under the env arguments it names."""

    env_kwargs = SEEN_AS

    def __init__(self, network: Network) -> None:
        self.network, self.forward = network, jax.jit(forward)

    def act(self, observations: NDArray, masks: NDArray, first: object = None) -> NDArray:
        return np.asarray(self.forward(self.network, observations, masks)[0]).argmax(1)


def report(when: str, network: Network) -> None:
    options = {"deals": "validation", "batch_size": args.games}
    result = solitaire_agents.evaluate(Trained(network), ENV_ID, args.games, **options)
    print(f"{when} it scored {result.mean_score:.1f} a game.")


actor_key, critic_key, train_key = jax.random.split(jax.random.key(args.seed), 3)
untrained = {"actor": new_layers(actor_key, ACTIONS, 0.01), "critic": new_layers(critic_key, 1, 1)}
report("Untrained,", untrained)
# Game `i` gets the seed `seed + i`, so the seeds of separate runs are kept apart.
observations, info = envs.reset(seed=args.seed * args.envs)
trained = train(untrained, (observations, info["action_mask"]), train_key)
report(f"After {UPDATES * ROLLOUT * args.envs:,} steps", trained)
