"""The base of every group of settings: immutable, strictly typed, and clear about mistakes."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from crowdtext.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]} is {fault['input']!r}: {fault['msg']}" for fault in error.errors())
            raise InputError("; ".join(faults) + ".") from None

    def but(self, **changes: Any) -> Self:
        """A checked copy with some values changed."""
        return type(self)(**(self.model_dump() | changes))

    @classmethod
    def picked_from(cls, parameters: Mapping[str, Any]) -> Self:
        """From those of a notebook's parameters that name one of these settings."""
        return cls(**{name: value for name, value in parameters.items() if name in cls.model_fields})
