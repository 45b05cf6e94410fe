"""What `make docs` adds to the pages: the README as the home page, and the API reference."""

import importlib
import inspect
import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).parent
_STABLE_ROW = re.compile(r"^\| `(solitaire\S+)` \| (.*) \|$", re.MULTILINE)
_LINK_UPWARDS = re.compile(r"\[([^\]]+)\]\((\.\./[^)]*)\)")


def on_files(files: Files, config: Any) -> Files:
    readme = (DOCS.parent / "README.md").read_text("utf-8")
    readme = re.sub(r"\]\((?!http|docs/|#)", "](../", readme)
    readme = readme.replace("](docs/", "](").replace('src="docs/', 'src="')
    files.append(File.generated(config, "index.md", content=readme))
    files.append(File.generated(config, "reference/api.md", content=api_reference()))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """The site has no source files, so a link to one becomes its name."""

    def unlink_source(link: re.Match[str]) -> str:
        target = posixpath.join(posixpath.dirname(page.file.src_uri), link[2])
        return link[1] if posixpath.normpath(target).startswith("../") else link[0]

    return _LINK_UPWARDS.sub(unlink_source, markdown)


def api_reference() -> str:
    """The docstring of each name that `stability.md` lists."""
    lines = ["# API reference"]
    for module, names in _STABLE_ROW.findall((DOCS / "stability.md").read_text("utf-8")):
        values = {n: getattr(importlib.import_module(module), n) for n in re.findall(r"\w+", names)}
        code = [
            n for n, each in values.items() if inspect.isclass(each) or inspect.isfunction(each)
        ]
        lines.append(f"## `{module}`")
        if constants := [f"`{name}`" for name in values if name not in code]:
            lines.append(f"Constants: {', '.join(constants)}.")
        lines += [f"::: {values[name].__module__}.{name}" for name in code]
    return "\n\n".join(lines)
