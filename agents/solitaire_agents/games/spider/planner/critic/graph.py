"""A sketch as a graph: a vertex for the table, each run, and each column that shows no run.

Edges join the runs that bear on one another: one covers the other, fits it, or wants its place.
"""

import numpy as np

from solitaire_agents.games.spider.planner.critic.sketch import MOST_RUNS, Sketch
from solitaire_agents.games.spider.planner.features import STAGES
from solitaire_agents.games.spider.planner.numbering import Numbering
from solitaire_envs.cards import ACE, KING
from solitaire_envs.compiled import as_int, count_bits, inlined_kernel, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import MOST_FACE_DOWN
from solitaire_envs.spider.rules import FOUNDATIONS

Graph = Record

TABLE = 0  # The first vertex.
SHARES = 12  # A share from 0 to 1 is rounded up to so many steps.
_HIDDEN, _COPIES = MOST_FACE_DOWN + 1, FOUNDATIONS + 1

# Weights files number the features and the kinds of edge, so a change here is a new format.
_features = Numbering()
STAGE = _features.new(2, STAGES, 2)  # Of the table or another vertex; last, the kind of end.
# Of the table.
COMPLETED = _features.new(_COPIES)
ALL_FACE_DOWN = _features.new(COLUMNS * MOST_FACE_DOWN + 1)
RANK_UNSEEN = _features.new(_COPIES)
FULL_SETS_SEEN = _features.new(_COPIES)
RANKS_NEAR = _features.new(2, KING + 1)  # Different ranks in the top runs, and in the top two.
NEXT_CARD = _features.new(3, SHARES + 1)  # Its chance to fit a run, to take one, and of either.
NEIGHBOURS_UNSEEN = _features.new(SHARES + 1)
# Of a column that shows no run.
EMPTY = _features.new(1)
TURNING = _features.new(_HIDDEN)
# Of a run.
BETWEEN = _features.new(MOST_RUNS, MOST_RUNS)  # The runs on it and under it.
OVER_FACE_DOWN = _features.new(_HIDDEN, 2)  # Whether it lies right on them.
HEAD, END, LENGTH = _features.new(3, KING + 1)
# Unseen cards that would take it, and that it would take: their number, and their share.
UNSEEN = _features.new(2, _COPIES)
UNSEEN_SHARE = _features.new(2, SHARES + 1)
FEATURES = _features.count

# An edge brings word of another vertex to this one.
_kinds = Numbering()
ITSELF = _kinds.new(2)  # The table or another vertex.
TO_TABLE = _kinds.new(3)  # By the other's depth.
FROM_TABLE = _kinds.new(1)
SAME_COLUMN = _kinds.new(2 * MOST_RUNS - 1)  # By how much deeper the other lies.
FITS_IN_COLUMN = _kinds.new(2, 2)  # This fits the other, or the reverse; whether that is deeper.
FITS = _kinds.new(2, 2, 3)  # The same, by this depth and the other's.
PART_FITS = _kinds.new(2, 2)  # The same for the end of a run, by the other's depth.
SAME_HEAD, SAME_END = _kinds.new(2, 3)  # By the other's depth.
EDGE_KINDS = _kinds.count

MOST_VERTICES = 1 + COLUMNS * MOST_RUNS
VERTEX = record(("column", np.int8), ("depth", np.int8), ("head", np.int8), ("end", np.int8))
FEATURE = record(("vertex", np.uint16), ("number", np.uint16))
EDGE = record(("vertex", np.uint8), ("other", np.uint8), ("kind", np.uint16))
GRAPH = record(
    ("vertex_count", np.int32),
    ("feature_count", np.int32),
    ("edge_count", np.int32),
    ("vertices", VERTEX, (MOST_VERTICES,)),
    ("features", FEATURE, (12 * MOST_VERTICES,)),
    ("edges", EDGE, (3 * MOST_VERTICES**2,)),  # At most two lead from one run to another.
)


@inlined_kernel
def add_feature(graph: Graph, vertex: int, number: int) -> None:
    feature = graph.features[np.uint32(graph.feature_count)]
    feature.vertex, feature.number = vertex, number
    graph.feature_count += 1


@inlined_kernel
def add_edge(graph: Graph, vertex: int, other: int, kind: int) -> None:
    edge = graph.edges[np.uint32(graph.edge_count)]
    edge.vertex, edge.other, edge.kind = vertex, other, kind
    graph.edge_count += 1


@inlined_kernel
def share_of(part: int, whole: int) -> int:
    return min(int(np.ceil(SHARES * part / max(whole, 1))), SHARES)


@inlined_kernel
def unseen_among(sketch: Sketch, ranks: int) -> int:
    """`ranks` has a bit for each."""
    count = 0
    for rank in range(ACE, KING + 1):
        count += sketch.unseen[rank] * (ranks >> rank & 1)
    return count


@kernel
def describe_table(graph: Graph, sketch: Sketch, unseen: int) -> None:
    table = as_int(TABLE)
    add_edge(graph, table, table, ITSELF[0])
    add_feature(graph, table, STAGE[0, sketch.deals_left, sketch.kind])
    add_feature(graph, table, COMPLETED[sketch.completed])
    most_unseen = neighbours = 0
    for rank in range(ACE, KING + 1):
        add_feature(graph, table, RANK_UNSEEN[sketch.unseen[rank]])
        most_unseen = max(most_unseen, sketch.unseen[rank])
        neighbours += sketch.unseen[rank] * sketch.unseen[rank + 1]
    add_feature(graph, table, FULL_SETS_SEEN[FOUNDATIONS - sketch.completed - most_unseen])
    add_feature(graph, table, NEIGHBOURS_UNSEEN[share_of(8 * neighbours, unseen * unseen)])

    near = fits = takes = face_down = 0
    for column in range(COLUMNS):
        face_down += sketch.face_down[column]
        if sketch.runs[column] > 0:
            fits |= 1 << sketch.ends[column, 0] - 1
            takes |= 1 << sketch.heads[column, 0] + 1
    add_feature(graph, table, ALL_FACE_DOWN[face_down])
    for which, ranks in enumerate((fits, takes, fits | takes)):
        add_feature(graph, table, NEXT_CARD[which, share_of(unseen_among(sketch, ranks), unseen)])
    for depth in range(2):
        for column in range(COLUMNS):
            if sketch.runs[column] > depth:
                near |= (2 << sketch.heads[column, depth]) - (1 << sketch.ends[column, depth])
        add_feature(graph, table, RANKS_NEAR[depth, count_bits(near)])


@inlined_kernel
def add_vertex(graph: Graph, sketch: Sketch, column: int, depth: int, unseen: int) -> None:
    number, table = as_int(graph.vertex_count), as_int(TABLE)
    graph.vertex_count += 1
    add_edge(graph, number, number, ITSELF[1])
    add_edge(graph, table, number, TO_TABLE[min(depth, 2)])
    add_edge(graph, number, table, FROM_TABLE[0])
    add_feature(graph, number, STAGE[1, sketch.deals_left, sketch.kind])
    vertex, face_down = graph.vertices[number], sketch.face_down[column]
    if sketch.runs[column] == 0:
        vertex.head = 0
        add_feature(graph, number, TURNING[face_down] if sketch.turning[column] else EMPTY[0])
        return
    head, end = sketch.heads[column, depth], sketch.ends[column, depth]
    vertex.column, vertex.depth, vertex.head, vertex.end = column, depth, head, end
    under = sketch.runs[column] - 1 - depth
    add_feature(graph, number, BETWEEN[depth, under])
    add_feature(graph, number, OVER_FACE_DOWN[face_down, int(under == 0)])
    add_feature(graph, number, HEAD[head])
    add_feature(graph, number, END[end])
    add_feature(graph, number, LENGTH[head - end + 1])
    for which, rank in enumerate((head + 1, end - 1)):
        add_feature(graph, number, UNSEEN[which, sketch.unseen[rank]])
        add_feature(graph, number, UNSEEN_SHARE[which, share_of(3 * sketch.unseen[rank], unseen)])


@inlined_kernel
def relate(graph: Graph, one: int, other: int) -> None:
    """Add the edges between two runs that go by where `one` could move, or what it competes for."""
    run, that = graph.vertices[np.uint32(one)], graph.vertices[np.uint32(other)]
    if run.column == that.column:
        add_edge(graph, one, other, SAME_COLUMN[MOST_RUNS - 1 + that.depth - run.depth])
        if that.end == run.head + 1:
            add_edge(graph, one, other, FITS_IN_COLUMN[0, int(that.depth > run.depth)])
            add_edge(graph, other, one, FITS_IN_COLUMN[1, int(that.depth > run.depth)])
        return
    if that.end == run.head + 1:
        add_edge(graph, one, other, FITS[0, min(run.depth, 1), min(that.depth, 2)])
        add_edge(graph, other, one, FITS[1, min(that.depth, 1), min(run.depth, 2)])
    elif run.end < that.end <= run.head and run.depth + that.depth <= 1:
        add_edge(graph, one, other, PART_FITS[0, that.depth])
        add_edge(graph, other, one, PART_FITS[1, run.depth])
    if run.head == that.head:
        add_edge(graph, one, other, SAME_HEAD[min(that.depth, 2)])
    if run.end == that.end:
        add_edge(graph, one, other, SAME_END[min(that.depth, 2)])


@kernel
def build_graph(graph: Graph, sketch: Sketch) -> None:
    graph.vertex_count, graph.feature_count, graph.edge_count = 1, 0, 0
    unseen = unseen_among(sketch, as_int(-1))
    describe_table(graph, sketch, unseen)
    for column in range(COLUMNS):
        for depth in range(max(sketch.runs[column], 1)):
            add_vertex(graph, sketch, column, depth, unseen)
    for one in range(1, graph.vertex_count):
        if graph.vertices[one].head > 0:
            for other in range(1, graph.vertex_count):
                if graph.vertices[other].head > 0 and other != one:
                    relate(graph, one, other)
