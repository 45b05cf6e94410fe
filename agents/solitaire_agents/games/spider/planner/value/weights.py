"""A planner's weights, the heuristic's and the network's, and their safetensors files."""

from pathlib import Path

from solitaire_agents.games.spider.planner.value.features import BLOCKS, FEATURES
from solitaire_agents.games.spider.planner.value.network import Network
from solitaire_agents.games.spider.search.heuristic import Heuristic
from solitaire_agents.storage.tensor_files import (
    Tensors,
    check_format,
    check_shapes,
    read_tensors,
    write_tensors,
)
from solitaire_envs.compiled import Record, field

FORMAT = "4"
SHIPPED = Path(__file__).parents[1] / "weights"


class Weights(Record):
    heuristic: Heuristic = field(Heuristic)
    network: Network = field(Network)


def weights_path(suits: int, folder: Path = SHIPPED) -> Path:
    return folder / f"{suits}-suit.safetensors"


def chosen_weights(suits: int, file: str | None) -> Path:
    """The file that a user gave as `weights`, or else the shipped one."""
    return weights_path(suits) if file is None else Path(str(file))


def save_weights(weights: Weights, path: Path) -> None:
    write_tensors(path, _views_of(weights), {"format_version": FORMAT})


def load_weights(path: Path) -> Weights:
    """A block of features that is newer than the file gets weights of zero."""
    stored, metadata = read_tensors(path)
    check_format(path, metadata.get("format_version"), FORMAT, "train it with this release")
    weights = Weights.zeros()[0]
    views = _views_of(weights)
    wanted = [name for name in views if name in stored or name.partition(".")[2] not in BLOCKS]
    check_shapes(path, stored, {name: views[name].shape for name in wanted})
    for name, tensor in stored.items():
        views[name][...] = tensor
    return weights


def _views_of(weights: Weights) -> Tensors:
    """Each array of a file, as a view of the weights. One with a row a feature goes by block."""
    network = weights["network"]
    views = {}
    for layer in Network.fields:
        if len(network[layer]) != FEATURES:
            views[layer] = network[layer]
            continue
        for name, numbers in BLOCKS.items():
            views[f"{layer}.{name}"] = network[layer][numbers.min() : numbers.max() + 1]
    return views | {"heuristic": weights["heuristic"][...].reshape(1).view("float32")}
