"""The exception for a user's mistake."""


class InputError(ValueError):
    """An argument, an action or a file that cannot be used. The message names the cause.

    The command shows it as one line. Any other exception is a fault, and gets a traceback.
    """
