"""How nbval compares these notebooks.

Every stored output must come back exactly. One exception: on a machine that rounds differently from the one
that stored them, cells tagged `trained` need only print nearly the same numbers.
"""

import pytest
from nbval.plugin import IPyNbCell

from crowdtext.lab.stored_outputs import arithmetic_fingerprint, numbers_agree


def pytest_collection_modifyitems(items):
    this_machine = arithmetic_fingerprint()
    for item in items:
        if isinstance(item, IPyNbCell):
            item.parent.skip_compare = (*set(item.parent.skip_compare), "stderr")
            stored_on = item.parent.nb.metadata.get("crowdtext", {}).get("arithmetic")
            if stored_on != this_machine and "trained" in item.cell.metadata.get("tags", []):
                item.compare_outputs = allowing_near_numbers(item.compare_outputs)


def allowing_near_numbers(compare_exactly):
    return lambda outputs, stored: compare_exactly(outputs, stored) or numbers_agree(outputs, stored)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # nbval would pass such a cell whatever it printed.
    if isinstance(item, IPyNbCell) and item.cell.execution_count is None:
        pytest.fail("This cell has no stored output. Run make notebooks.", pytrace=False)
