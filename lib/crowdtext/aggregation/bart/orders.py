"""Orders in which to show a task's answers to a sequence model, and the vote over its outputs."""

from collections import Counter
from math import factorial

import numpy as np

Order = tuple[int, ...]
SEPARATOR = " | "


def join_answers(answers: list[str], order: Order | None = None) -> str:
    """The model's input. Normalised answers hold no `|`, so the separator is unambiguous."""
    return SEPARATOR.join(answers if order is None else [answers[index] for index in order])


def distant_orders(size: int, count: int) -> list[Order]:
    """Up to `count` distinct orders of `size` items with the greatest total Kendall tau distance.

    Two items that k of n orders put one way round add k(n - k) to the total, which is greatest at k = n/2.
    Orders that come with their reverses reach that for every two items at once, so no search is needed.
    The first order is the given one.
    """
    rng = np.random.default_rng(size)
    orders: dict[Order, None] = {}
    order = tuple(range(size))
    while len(orders) < min(count, factorial(size)):
        orders |= {order: None, order[::-1]: None}
        order = tuple(rng.permutation(size).tolist())
    return list(orders)[:count]


def random_orders(size: int, count: int, rng: np.random.Generator) -> list[Order]:
    """`count` shuffles, which repeat only if there are not enough different ones."""
    orders: list[Order] = []
    while len(orders) < count:
        order = tuple(rng.permutation(size).tolist())
        if order not in orders or len(orders) >= factorial(size):
            orders.append(order)
    return orders


def votes_needed(votes: list[str], remaining: int) -> int:
    """The fewest of the `remaining` votes after which the winner could be sure: 0 if it already is."""
    first, second, *_ = [*sorted(Counter(votes).values(), reverse=True), 0, 0]
    return min(max((remaining - (first - second)) // 2 + 1, 0), remaining)
