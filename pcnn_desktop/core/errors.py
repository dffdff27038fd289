"""The two ways in which work ends early without a fault in the program."""


class InputError(ValueError):
    """A user's mistake. The message is a plain sentence that names the cause and says what to do."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
