"""The critic's network. Each layer lets every vertex hear its neighbours, and then think."""

import numpy as np

from solitaire_agents.games.spider.planner.critic.graph import (
    EDGE_KINDS,
    FEATURES,
    GRAPH,
    MOST_VERTICES,
    TABLE,
    build_graph,
)
from solitaire_agents.games.spider.planner.critic.sketch import Sketch
from solitaire_envs.compiled import add_floats, add_products, add_weighted_rows, kernel
from solitaire_envs.game import Array, Record, record

Critic = Record
Activations = Record

LAYERS, WIDTH, HIDDEN = 4, 32, 32
CACHE_LINE = 64
# These bring what goes in and what comes out near to the scale of the other weights.
INPUT_SCALE, OUTPUT_SCALE = np.float32(0.25), np.float32(0.1)

CRITIC = record(
    ("features", np.float32, (FEATURES, WIDTH)),
    ("log_odds", np.float32, (1, WIDTH)),  # The table's vertex is told the evaluator's.
    ("gates", np.float32, (LAYERS, EDGE_KINDS, WIDTH)),
    ("biases", np.float32, (LAYERS, HIDDEN)),
    ("up", np.float32, (LAYERS, WIDTH, HIDDEN)),
    ("down", np.float32, (LAYERS, HIDDEN, WIDTH)),
    ("output", np.float32, (WIDTH,)),
)
_ACTIVATIONS = [
    ("states", np.float32, (LAYERS + 1, MOST_VERTICES, WIDTH)),
    ("heard", np.float32, (LAYERS, MOST_VERTICES, WIDTH)),
    ("hidden", np.float32, (LAYERS, MOST_VERTICES, HIDDEN)),
    ("total", np.float32, (WIDTH,)),  # Of the last states.
    ("log_odds", np.float32, (1,)),
    ("graph", GRAPH),
]
ACTIVATIONS = record(
    *_ACTIVATIONS, ("padding", np.uint8, (-record(*_ACTIVATIONS).itemsize % CACHE_LINE,))
)


def aligned_zeros(dtype: np.dtype) -> Array:
    """An array of one that begins a cache line. Rows that straddle lines are far slower."""
    room = np.zeros(dtype.itemsize + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + dtype.itemsize].view(dtype)


@kernel
def clear_rows(rows: np.ndarray, count: int) -> None:
    for row in range(count):
        for unit in range(rows.shape[1]):
            rows[row, unit] = 0


@kernel
def rectify(rows: np.ndarray, count: int) -> None:
    for row in range(count):
        for unit in range(rows.shape[1]):
            rows[row, unit] = max(rows[row, unit], np.float32(0))


@kernel
def run_layer(critic: Critic, kept: Activations, layer: int) -> None:
    graph, before, after = kept.graph, kept.states[layer], kept.states[layer + 1]
    gates, heard, hidden = critic.gates[layer], kept.heard[layer], kept.hidden[layer]
    clear_rows(heard, graph.vertex_count)
    for edge in graph.edges[: graph.edge_count]:
        add_products(heard[edge.vertex], gates[edge.kind], before[edge.other], WIDTH)
    clear_rows(hidden, graph.vertex_count)
    for vertex in range(graph.vertex_count):
        add_floats(hidden[vertex], critic.biases[layer], HIDDEN)
        add_weighted_rows(hidden[vertex], heard[vertex], critic.up[layer], HIDDEN)
    rectify(hidden, graph.vertex_count)
    clear_rows(after, graph.vertex_count)
    for vertex in range(graph.vertex_count):
        add_floats(after[vertex], before[vertex], WIDTH)
        add_weighted_rows(after[vertex], hidden[vertex], critic.down[layer], WIDTH)


@kernel
def correction_of(critic: Critic, sketch: Sketch, kept: Activations) -> float:
    """What the critic adds to the evaluator's log-odds."""
    graph, first = kept.graph, kept.states[0]
    build_graph(graph, sketch)
    clear_rows(first, graph.vertex_count)
    for feature in graph.features[: graph.feature_count]:
        add_floats(first[feature.vertex], critic.features[feature.number], WIDTH)
    kept.log_odds[0] = INPUT_SCALE * sketch.log_odds
    add_weighted_rows(first[TABLE], kept.log_odds, critic.log_odds, WIDTH)
    for layer in range(LAYERS):
        run_layer(critic, kept, layer)
    for unit in range(WIDTH):
        kept.total[unit] = 0
    for vertex in range(graph.vertex_count):
        add_floats(kept.total, kept.states[LAYERS, vertex], WIDTH)
    correction = np.float32(0)
    for unit in range(WIDTH):
        correction += critic.output[unit] * kept.total[unit]
    return float(OUTPUT_SCALE * correction)
