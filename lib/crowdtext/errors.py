"""The exceptions that users are meant to see."""


class InputError(ValueError):
    """A file, argument or parameter is wrong. The message names the place and the cure."""


class NotFittedError(InputError, AttributeError):
    """An aggregator's result was read before `fit`. As an AttributeError, it leaves `hasattr` working."""
