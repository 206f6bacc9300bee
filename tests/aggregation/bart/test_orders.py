from itertools import combinations, permutations, product
from math import comb

import numpy as np
import pytest
from scipy.stats import kendalltau

from crowdtext.aggregation.bart.orders import distant_orders, random_orders, votes_needed
from crowdtext.aggregation.base import winner


def distance(one, other):
    return round((1 - kendalltau(np.argsort(one), np.argsort(other)).statistic) / 2 * comb(len(one), 2))


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_no_set_of_orders_is_further_apart(count):
    every = list(permutations(range(4)))
    between = {pair: distance(*pair) for pair in product(every, every)}

    def total(orders):
        return sum(between[pair] for pair in combinations(orders, 2))

    assert total(distant_orders(4, count)) == max(map(total, combinations(every, count)))


@pytest.mark.parametrize(("size", "expected"), [(1, 1), (2, 2), (3, 6), (7, 20), (100, 20)])
def test_distant_orders_are_distinct_and_start_with_the_given_one(size, expected):
    orders = distant_orders(size, 20)
    assert len(set(orders)) == len(orders) == expected
    assert orders[0] == tuple(range(size))
    assert all(sorted(order) == list(range(size)) for order in orders)


@pytest.mark.parametrize(("size", "distinct"), [(1, 1), (2, 2), (3, 4)])
def test_shuffles_repeat_only_when_they_must(size, distinct):
    orders = random_orders(size, 4, np.random.default_rng(0))
    assert (len(orders), len(set(orders))) == (4, distinct)


def test_stopping_early_never_changes_the_winner():
    for votes in map(list, product("abc", repeat=6)):
        needed = next(count for count in range(7) if not votes_needed(votes[:count], 6 - count))
        assert winner(votes[:needed]) == winner(votes)
    assert [votes_needed(list(votes), 20 - len(votes)) for votes in ("", "a" * 11, "a" * 9 + "bb")] == [
        11,
        0,
        2,
    ]
