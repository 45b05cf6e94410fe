"""Text from users, made safe for a terminal."""


def printable(text: object) -> str:
    """Users' text on one line, with control characters spelled out so that none takes effect."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
