"""How nbval compares these notebooks.

Every stored output must come back exactly. One exception: on a machine that rounds differently from the one
that stored them, cells tagged `trained` need only print nearly the same numbers. A notebook whose
outputs were edited after `make notebooks` stored them gets no such allowance.
"""

import pytest
from nbval.plugin import IPyNbCell

from crowdtext.lab.stored_outputs import arithmetic_fingerprint, numbers_agree, outputs_fingerprint


def pytest_collection_modifyitems(items):
    this_machine = arithmetic_fingerprint()
    for item in items:
        if isinstance(item, IPyNbCell):
            item.parent.skip_compare = (*set(item.parent.skip_compare), "stderr")
            stamp = item.parent.nb.metadata.get("crowdtext", {})
            if (
                "trained" in item.cell.metadata.get("tags", [])
                and stamp.get("arithmetic") != this_machine
                and stamp.get("outputs") == outputs_fingerprint(item.parent.nb)
            ):
                item.compare_outputs = allowing_near_numbers(item.compare_outputs)


def allowing_near_numbers(compare_exactly):
    return lambda outputs, stored: compare_exactly(outputs, stored) or numbers_agree(outputs, stored)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # nbval would pass such a cell whatever it printed.
    if isinstance(item, IPyNbCell) and item.cell.execution_count is None:
        pytest.fail("This cell has no stored output. Run make notebooks.", pytrace=False)
