"""Checking JSON records, with a message that names the faulty one."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator

from crowdtext.errors import InputError
from crowdtext.formats.tables.records import Record


class Schema(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, record: Any) -> Any:
        if not isinstance(record, dict) or None not in record.values():
            return record
        return {key: value for key, value in record.items() if value is not None}

    @classmethod
    def parse(cls, records: list[Record], source: object) -> Iterator[tuple[str, Self]]:
        """Each record, with its place for messages."""
        for number, record in enumerate(records, start=1):
            place = f"{source}, record {number}"
            try:
                yield place, cls.model_validate(record)
            except ValidationError as error:
                fault = error.errors()[0]
                raise InputError(
                    f"{place}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}. "
                    "Export the data again, as the tool's own JSON."
                ) from None
