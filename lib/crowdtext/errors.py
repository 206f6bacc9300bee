"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, argument or parameter is wrong. The message names the place and the cure."""
