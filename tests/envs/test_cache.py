"""The compile cache: it never stops a game, and never runs stale code."""

import os
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

from solitaire_envs.compiled import kernel
from solitaire_envs.jit.cache_key import cache_key
from solitaire_envs.jit.compiler import NOTICE

PROGRAM = """
from solitaire_envs.compiled import entry
from package.helpers import doubled

@entry
def call(number):
    return doubled(number)

print(call(21), call(0.5), "loaded" if call.dispatcher.stats.cache_hits else "compiled")
"""
HELPERS = """
from package.constants import FACTOR
from solitaire_envs.compiled import kernel

@kernel
def doubled(number):
    return FACTOR * number
"""
# Like a full disk, this fails a write once the file is open.
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a program whose kernel lies in a parent folder, and whose constant in a third file."""
    (tmp_path / "package" / "game").mkdir(parents=True)
    (tmp_path / "package" / "helpers.py").write_text(HELPERS)
    (tmp_path / "package" / "constants.py").write_text("FACTOR = 2")
    (tmp_path / "package" / "game" / "play.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_program(before="", stderr=subprocess.PIPE):
        command = [sys.executable, "-B", "-c", f"{before}\nimport package.game.play"]
        options = {"cwd": tmp_path, "env": environment, "stderr": stderr, "text": True}
        done = subprocess.run(command, stdout=subprocess.PIPE, **options)
        assert (done.returncode, done.stderr or "") == (0, "")
        return done.stdout.strip()

    return run_program


def damage(folder, suffix, kept):
    files = list(folder.rglob(f"*{suffix}"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:kept])


@pytest.mark.slow
def test_a_cut_or_empty_file_costs_one_compile(run, tmp_path):
    assert run() == "42 1.0 compiled"
    for suffix, kept in [(".nbi", 0), (".nbi", 40), (".nbc", 0), (".nbc", 900)]:
        damage(tmp_path, suffix, kept)
        assert run() == "42 1.0 compiled"
    assert run() == "42 1.0 loaded"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it limits file sizes the POSIX way")
def test_a_full_disk_costs_a_compile_even_with_a_damaged_cache(run, tmp_path):
    assert run(FULL_DISK) == "42 1.0 compiled"
    assert run() == "42 1.0 compiled"
    damage(tmp_path, ".nbi", 0)
    assert run(FULL_DISK) == "42 1.0 compiled"


@pytest.mark.slow
def test_an_edit_to_a_kernel_or_a_constant_in_a_parent_folder_is_compiled(run, tmp_path):
    assert run() == "42 1.0 compiled"
    (tmp_path / "package" / "constants.py").write_text("FACTOR = 4")
    assert run() == "84 2.0 compiled"
    (tmp_path / "package" / "helpers.py").write_text(HELPERS.replace("*", "+"))
    assert run() == "25 4.5 compiled"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_a_terminal_is_told_once_of_a_compile_and_never_of_a_load(run):
    screen, device = os.openpty()
    assert [run(stderr=device).split()[-1] for _ in range(2)] == ["compiled", "loaded"]
    assert os.read(screen, 1000).decode() == f"{NOTICE}\r\n"
    os.close(screen)
    os.close(device)


def test_the_key_follows_kernels_and_tables_that_are_reached_through_a_module():
    def key(body, table):
        rules = ModuleType("rules")
        vars(rules).update(TABLE=np.array(table), kernel=kernel)
        exec(f"@kernel\ndef rule(index): return {body}", vars(rules))
        return cache_key(eval("lambda index: rules.rule(index)", {"rules": rules}))

    assert key("TABLE[index]", [1, 2]) == key("TABLE[index]", [1, 2])
    keys = key("TABLE[index]", [1, 2]), key("TABLE[index]", [1, 3]), key("-TABLE[index]", [1, 2])
    assert len(set(keys)) == 3
