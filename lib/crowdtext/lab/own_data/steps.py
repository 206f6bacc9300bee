"""A kernel keeps its variables when a cell fails, so later cells could mix up two files' tasks."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crowdtext.errors import InputError
from crowdtext.lab.own_data.wording import with_parameters
from crowdtext.lab.parameters import checked_parameters
from crowdtext.report.notes import noted

ORDER = ("check", "read", "merge")


class Steps:
    """Lets a cell run only on what the steps before it made of the present parameters.

    Within a step, warnings are printed, and they and the errors name parameters in place of flags.

    Args:
        namespace: The notebook's `globals()`.
    """

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace, self.parameters = namespace, checked_parameters(namespace)
        self._finished: list[list[str]] = []  # Each one's warnings.

    @property
    def notes(self) -> list[str]:
        """The warnings so far, for the report's page."""
        return list(dict.fromkeys(note for own in self._finished for note in own))

    @contextmanager
    def taking(self, step: str, *files: Path | None) -> Iterator[None]:
        """It undoes the step and the later ones until its block succeeds. `files` are as for `noted`."""
        del self._finished[ORDER.index(step) :]
        with self._after(ORDER.index(step)), noted(*files) as notes:
            yield
        self._finished.append(notes)

    @contextmanager
    def after(self, step: str) -> Iterator[None]:
        """For a block that shows or writes what `step` made."""
        with self._after(ORDER.index(step) + 1):
            yield

    @contextmanager
    def _after(self, count: int) -> Iterator[None]:
        if changed := [name for name, value in self.parameters.items() if self._namespace[name] != value]:
            raise InputError(f"`{changed[0]}` has changed since the cells above ran. Run every cell again.")
        if len(self._finished) < count:
            raise InputError(
                f"The step {ORDER[len(self._finished)]!r} above has failed or not run. "
                "Mend what it says, and run every cell again."
            )
        logger, printer = logging.getLogger("crowdtext"), _Printer(self.parameters)
        logger.addHandler(printer)
        try:
            yield
        except InputError as error:
            raise InputError(with_parameters(str(error), self.parameters)) from None
        finally:
            logger.removeHandler(printer)


class _Printer(logging.Handler):
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        super().__init__(logging.WARNING)
        self._parameters = parameters

    def emit(self, record: logging.LogRecord) -> None:
        print("Warning:", with_parameters(record.getMessage(), self._parameters))
