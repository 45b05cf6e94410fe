"""What the critic learns: each end's chance of a win, and above all how a search's ends differ."""

import numpy as np

from solitaire_agents.games.spider.planner.critic.graph import MOST_VERTICES, TABLE
from solitaire_agents.games.spider.planner.critic.lessons import SIBLINGS
from solitaire_agents.games.spider.planner.critic.network import (
    ACTIVATIONS,
    HIDDEN,
    LAYERS,
    OUTPUT_SCALE,
    WIDTH,
    Activations,
    Critic,
    aligned_zeros,
    clear_rows,
    correction_of,
)
from solitaire_agents.games.spider.planner.network import chance_of
from solitaire_envs.compiled import add_floats, add_products, add_weighted_rows, entry, kernel
from solitaire_envs.game import Array, Record, record

CONTRAST = 8.0  # The weight of the differences between ends, against that of their level.
LEAST_DOUBT = 0.03  # Keeps one bad draw in a game that seemed won from swamping a step.

BACKWARD_PASS = record(
    # The loss's slope by each vertex's values, in the layer at hand.
    ("states", np.float32, (MOST_VERTICES, WIDTH)),
    ("heard", np.float32, (MOST_VERTICES, WIDTH)),
    ("hidden", np.float32, (MOST_VERTICES, HIDDEN)),
    # The critic's matrices, transposed.
    ("up", np.float32, (LAYERS, HIDDEN, WIDTH)),
    ("down", np.float32, (LAYERS, WIDTH, HIDDEN)),
    ("forward", ACTIVATIONS, (SIBLINGS,)),
    ("log_odds", np.float32, (SIBLINGS,)),
    ("misses", np.float64, (SIBLINGS,)),
)


@kernel
def keep_active(errors: np.ndarray, hidden: np.ndarray, count: int) -> None:
    for vertex in range(count):
        for unit in range(errors.shape[1]):
            errors[vertex, unit] *= np.float32(hidden[vertex, unit] > 0)


@kernel
def back_through_layer(
    critic: Critic, slope: Critic, kept: Activations, back: Record, layer: int
) -> None:
    graph, before, gates = kept.graph, kept.states[layer], critic.gates[layer]
    count, hidden, heard = graph.vertex_count, kept.hidden[layer], kept.heard[layer]
    clear_rows(back.hidden, count)
    clear_rows(back.heard, count)
    for vertex in range(count):
        add_weighted_rows(back.hidden[vertex], back.states[vertex], back.down[layer], HIDDEN)
    keep_active(back.hidden, hidden, count)
    for vertex in range(count):
        add_floats(slope.biases[layer], back.hidden[vertex], HIDDEN)
        add_weighted_rows(back.heard[vertex], back.hidden[vertex], back.up[layer], WIDTH)
    for unit in range(HIDDEN):
        add_weighted_rows(slope.down[layer, unit], hidden[:count, unit], back.states, WIDTH)
    for unit in range(WIDTH):
        add_weighted_rows(slope.up[layer, unit], heard[:count, unit], back.hidden, HIDDEN)
    for edge in graph.edges[: graph.edge_count]:
        errors = back.heard[edge.vertex]
        add_products(slope.gates[layer, edge.kind], errors, before[edge.other], WIDTH)
        add_products(back.states[edge.other], errors, gates[edge.kind], WIDTH)


@kernel
def backward(critic: Critic, slope: Critic, kept: Activations, back: Record, error: float) -> None:
    """Add the gradient of one end's correction, times `error`."""
    graph, scaled = kept.graph, np.float32(OUTPUT_SCALE * error)
    for vertex in range(graph.vertex_count):
        for unit in range(WIDTH):
            back.states[vertex, unit] = scaled * critic.output[unit]
    for layer in range(LAYERS - 1, -1, -1):
        back_through_layer(critic, slope, kept, back, layer)
    for feature in graph.features[: graph.feature_count]:
        add_floats(slope.features[feature.number], back.states[feature.vertex], WIDTH)
    for unit in range(WIDTH):
        slope.output[unit] += scaled * kept.total[unit]
        slope.log_odds[0, unit] += kept.log_odds[0] * back.states[TABLE, unit]


@entry
def _add_gradient(
    critics: Array, slopes: Array, lessons: Array, passes: Array, outdated: int
) -> None:
    critic, back = critics[0], passes[0]
    for number, lesson in enumerate(lessons):
        for row in range(lesson.count):
            sketch = lesson.sketches[row]
            back.log_odds[row] = sketch.log_odds + correction_of(critic, sketch, back.forward[row])
        is_current, shift, mean = number >= outdated, 0.0, 0.0
        if not is_current:  # Back to the level of its time.
            shift = np.log(lesson.chance / (1 - lesson.chance)) - back.log_odds[0]
        for row in range(lesson.count):
            # Even a shift of 0 widens the floats, and the shipped weights depend on every bit.
            log_odds = back.log_odds[row]
            chance = chance_of(log_odds + shift) if outdated else chance_of(log_odds)
            back.misses[row] = chance - lesson.targets[row]
            mean += back.misses[row] / lesson.count
        # Positions are met in proportion to their doubt, which this undoes.
        weight = 1 / (lesson.chance * (1 - lesson.chance) + LEAST_DOUBT)
        for row in range(lesson.count):
            error = weight * (is_current * mean + CONTRAST * (back.misses[row] - mean))
            backward(critic, slopes[0], back.forward[row], back, error)


def gradient_of(critics: Array, lessons: Array, passes: Array, outdated: int = 0) -> Array:
    """Of the cross-entropy. `passes` is scratch space: an array of one `BACKWARD_PASS`.

    The first `outdated` lessons teach only how their ends differ.
    """
    slopes = aligned_zeros(critics.dtype)
    passes["up"], passes["down"] = critics["up"].swapaxes(2, 3), critics["down"].swapaxes(2, 3)
    _add_gradient(critics, slopes, lessons, passes, outdated)
    return slopes
