import subprocess
import sys

PROGRAM = """
import sys

import numpy as np

from solitaire_envs.compiled import entry, kernel


@kernel
def value_of(record):
    return record.value


@entry
def read(records):
    return value_of(records[0])


FIELDS = {"first": ("value", "other"), "second": ("other", "value")}
for place in sys.argv[1:]:
    print(read(np.array([(1, 2)], [(name, np.int8) for name in FIELDS[place]])))
"""


def test_code_cached_by_two_processes_stays_apart_in_a_third(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_OPT", "0")  # So that a kernel this small is called, not inlined.
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)

    def run(*places):
        done = subprocess.run([sys.executable, program, *places], capture_output=True, text=True)
        return done.stdout.split()

    assert run("first") == ["1"]
    assert run("second") == ["2"]
    assert run("first", "second") == ["1", "2"]
