"""How many threads torch uses."""

import contextlib
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Also a decorator. The caller's own setting comes back afterwards.

    On networks this small, torch's threads mostly wait for each other, which makes play dozens of
    times slower while another program has a core.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
