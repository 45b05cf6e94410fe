"""The compile cache: it never stops a game, and never runs stale code."""

import json
import os
import subprocess
import sys

import pytest

from solitaire_envs.cards import rank_of, suit_of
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


def write_package(folder, helpers=HELPERS):
    """A program whose kernel lies in a parent folder, and whose constant in a third file."""
    (folder / "game").mkdir(parents=True)
    files = {"helpers.py": helpers, "constants.py": "FACTOR = 2", "game/play.py": PROGRAM}
    for name, source in files.items():
        (folder / name).write_text(source.replace("package", folder.name))


@pytest.fixture
def run(tmp_path):
    """Runs each package's program, all in one new process, since starting it costs the most."""
    write_package(tmp_path / "package")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_program(before="", stderr=subprocess.PIPE, packages=("package",)):
        imports = [f"import {package}.game.play" for package in packages]
        command = [sys.executable, "-B", "-c", "\n".join([before, *imports])]
        options = {"cwd": tmp_path, "env": environment, "stderr": stderr, "text": True}
        done = subprocess.run(command, stdout=subprocess.PIPE, **options)
        compiled = "compiled" in done.stdout and stderr == subprocess.PIPE
        assert (done.returncode, done.stderr or "") == (0, f"{NOTICE}\n" * compiled)
        return done.stdout.strip()

    return run_program


def damage(folder, suffix, kept):
    files = list(folder.rglob(f"*{suffix}"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:kept])


@pytest.mark.slow
def test_a_cut_or_empty_file_costs_one_compile(run, tmp_path):
    damages = [(".nbi", 0), (".nbi", 40), (".nbc", 0), (".nbc", 900)]
    packages = [f"package{number}" for number in range(4)]
    for package in packages:
        write_package(tmp_path / package)
    assert run(packages=packages).splitlines() == ["42 1.0 compiled"] * 4
    # numba has a cache folder for each folder of source.
    for folder, harm in zip((tmp_path / "cache").iterdir(), damages, strict=True):
        damage(folder, *harm)
    assert run(packages=packages).splitlines() == ["42 1.0 compiled"] * 4
    assert run(packages=packages).splitlines() == ["42 1.0 loaded"] * 4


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


@pytest.mark.slow
def test_of_workers_that_start_together_one_compiles(tmp_path):
    write_package(tmp_path / "package")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    # Each waits until all have imported numba, and calls the entry with one signature.
    (tmp_path / "package/game/play.py").write_text(PROGRAM.replace("call(0.5), ", ""))
    code = "import solitaire_envs.compiled; print(flush=True); input(); import package.game.play"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    workers = [
        subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment, **pipes)
        for _ in range(3)
    ]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        os.write(worker.stdin.fileno(), b"\n")
    outputs = sorted(b"".join(worker.communicate()).decode() for worker in workers)
    assert outputs == [f"42 compiled\n{NOTICE}\n", "42 loaded\n", "42 loaded\n"]


RULES = """
from solitaire_envs.compiled import kernel
{imports}

@kernel
def doubled(number):
    return {body}
"""
NAMED_TUPLE = """
from typing import NamedTuple

class Pair(NamedTuple):
    {}: int
    {}: int
"""
JITABLE = """
from numba.extending import register_jitable

@register_jitable
def helper():
    return {}
"""
OVERLOAD = """
from numba.extending import overload

def helper():
    raise NotImplementedError

@overload(helper)
def _helper():
    return lambda: {}
"""
# What the rules import, what they work out from it, and a module under which that is 1, then 2.
EDITS = {
    "enum_value": (
        "from package.constants import Rank",
        "Rank.LOW.value",
        [f"import enum\nRank = enum.IntEnum('Rank', dict(LOW={value}))" for value in (1, 2)],
    ),
    "order_of_fields": (
        "from .constants import Pair",
        "Pair(1, 2).left",
        [NAMED_TUPLE.format("left", "right"), NAMED_TUPLE.format("right", "left")],
    ),
    "plain_helper": (
        "from . import constants",
        "constants.helper()",
        [JITABLE.format(value) for value in (1, 2)],
    ),
    "overloaded_helper": (
        "import package.constants",
        "package.constants.helper()",
        [OVERLOAD.format(value) for value in (1, 2)],
    ),
}


@pytest.mark.slow
def test_an_edit_to_whatever_a_kernel_reaches_is_compiled(run, tmp_path):
    for package, (imports, body, _) in EDITS.items():
        write_package(tmp_path / package, RULES.format(imports=imports, body=body))

    def outputs():
        return dict(zip(EDITS, run(packages=EDITS).splitlines(), strict=True))

    for value in (1, 2):
        for package, (_, _, versions) in EDITS.items():
            (tmp_path / package / "constants.py").write_text(versions[value - 1])
        assert outputs() == dict.fromkeys(EDITS, f"{value} {value} compiled")
    assert outputs() == dict.fromkeys(EDITS, "2 2 loaded")


# What the rules make from a data file, what they work out from it, and the file for 1, then 2.
FROM_DATA = {
    "table": ("import numpy\nTABLE = numpy.array(DATA)", "TABLE[1]", [[0, 1], [0, 2]]),
    "enum_value": (
        "import enum\nRank = enum.IntEnum('Rank', DATA)",
        "Rank.LOW.value",
        [{"LOW": 1}, {"LOW": 2}],
    ),
    "order_of_fields": (
        "import collections\nPair = collections.namedtuple('Pair', DATA)",
        "Pair(1, 2).left",
        ["left right", "right left"],
    ),
}


@pytest.mark.slow
def test_a_value_that_stands_in_no_source_is_part_of_the_key(run, tmp_path):
    for package, (making, body, _) in FROM_DATA.items():
        loading = f"import json\nDATA = json.load(open('{package}.json'))\n{making}"
        write_package(tmp_path / package, RULES.format(imports=loading, body=body))
    for value in (1, 2):
        for package, (_, _, versions) in FROM_DATA.items():
            (tmp_path / f"{package}.json").write_text(json.dumps(versions[value - 1]))
        assert run(packages=FROM_DATA).splitlines() == [f"{value} {value} compiled"] * 3


@pytest.mark.slow
def test_code_that_was_edited_after_its_import_is_not_cached_as_the_new_code(run, tmp_path):
    edit = f"open('package/helpers.py', 'w').write({HELPERS.replace('*', '+')!r})"
    assert run(f"import package.helpers; {edit}") == "42 1.0 compiled"
    assert run() == "23 2.5 compiled"


@pytest.mark.slow
def test_nor_is_code_whose_file_was_replaced_by_an_older_one(run, tmp_path):
    """As `mv`, `cp -p` and `rsync` do, which keep a file's time."""
    (tmp_path / "edited.py").write_text(HELPERS.replace("*", "+"))
    replace = "os.replace('edited.py', 'package/helpers.py')"
    assert run(f"import os, package.helpers; {replace}") == "42 1.0 compiled"
    assert run() == "23 2.5 compiled"


def test_code_with_no_source_file_has_no_key_and_so_is_never_cached():
    typed = {"__name__": "typed_at_a_prompt"}
    exec("def rule(): return 1", typed)
    assert cache_key(typed["rule"]) is None
    assert cache_key(rank_of) != cache_key(suit_of)
