"""Keeping a method's answers. They depend on the arguments alone, so that only saves time."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

MAX_ANSWERS = 1024

Method = TypeVar("Method", bound=Callable[..., Any])


def remembered(method: Method) -> Method:
    """Unlike `lru_cache`, it makes no cycle, which would keep a finished analyst's memory."""

    @functools.wraps(method)
    def recall(self: Any, *arguments: Any) -> Any:
        answers = vars(self).setdefault(f"_answers_of_{method.__name__}", {})
        if arguments not in answers:
            if len(answers) == MAX_ANSWERS:
                answers.clear()
            answers[arguments] = method(self, *arguments)
        return answers[arguments]

    return cast(Method, recall)
