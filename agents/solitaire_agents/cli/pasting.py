"""Commands that are printed for the user to paste."""

import platform
import re
import shlex

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def command_line(*words: object) -> str:
    """The words as one command, quoted for this system's shell."""
    texts = list(map(str, words))
    if platform.system() != "Windows":
        return shlex.join(texts)
    # Double quotes are the only kind that both cmd and PowerShell know, and no path holds one.
    return " ".join(text if _PLAIN_ON_WINDOWS.fullmatch(text) else f'"{text}"' for text in texts)
