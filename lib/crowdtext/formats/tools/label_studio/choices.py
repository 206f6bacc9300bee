"""The labels that annotators chose, in Label Studio's JSON and in its tables."""

import json

from crowdtext.formats.tables.records import as_cell

CHOSEN = "choices"
BETWEEN_CHOICES = " | "


def one_label(choices: object) -> str:
    """Several that were ticked together count as one."""
    return BETWEEN_CHOICES.join(
        sorted(set(map(as_cell, choices if isinstance(choices, list) else [choices])))
    )


def label_in_cell(cell: str) -> str:
    try:
        return one_label(json.loads(cell)[CHOSEN]) if cell.startswith(f'{{"{CHOSEN}"') else cell
    except (ValueError, RecursionError):
        return cell
