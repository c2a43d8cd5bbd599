"""Which derivatives a jet carries, and the product and chain rules between them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

Orders = tuple[int, ...]
Rule = list[tuple[float, int, int]]  # a sum of coefficient * first[channel] * second[channel]


@dataclass(frozen=True)
class Laplacian:
    """A weighted sum of pure second derivatives, carried as one channel."""

    weights: tuple[float, ...]


Channel = Orders | Laplacian


def _below(orders: Orders) -> Iterator[Orders]:
    return product(*(range(order + 1) for order in orders))


def _minus(first: Orders, second: Orders) -> Orders:
    return tuple(a - b for a, b in zip(first, second))


def _choose(top: Orders, bottom: Orders) -> int:
    return math.prod(map(math.comb, top, bottom))


def unit(axis: int, dimension: int) -> Orders:
    return tuple(int(index == axis) for index in range(dimension))


class Channels:
    """The wanted derivatives, and the lower ones that they are computed from. Channel 0 is the value.

    `products[c]` is (a·b)[c] and `chains[c]` is f(b)[c] with a = f'(b), both without their term a[0]·b[c],
    which is applied to all channels at once.
    """

    def __init__(self, wanted: Iterable[Channel], dimension: int) -> None:
        wanted = list(wanted)
        sums = list(dict.fromkeys(channel for channel in wanted if isinstance(channel, Laplacian)))
        tops = [channel for channel in wanted if not isinstance(channel, Laplacian)]
        tops += [unit(axis, dimension) for each in sums for axis, weight in enumerate(each.weights) if weight]
        plain = {orders for top in [(0,) * dimension, *tops] for orders in _below(top)}
        self.members: list[Channel] = [*sorted(plain, key=lambda orders: (sum(orders), orders)), *sums]
        self.index = {channel: index for index, channel in enumerate(self.members)}
        self.products = [self._product_rule(channel) for channel in self.members]
        self.chains = [self._chain_rule(channel) for channel in self.members]
        self.chained = {left for rule in self.chains for _, left, _ in rule}  # the channels of f' that f needs

    def __len__(self) -> int:
        return len(self.members)

    def _gradients(self, channel: Laplacian, factor: float) -> Rule:
        slopes = [(weight, unit(axis, len(channel.weights))) for axis, weight in enumerate(channel.weights) if weight]
        return [(factor * weight, self.index[slope], self.index[slope]) for weight, slope in slopes]

    def _leibniz(self, spread: Orders, channel: Orders) -> Rule:
        parts = (part for part in _below(spread) if any(part))
        return [(_choose(spread, part), self.index[part], self.index[_minus(channel, part)]) for part in parts]

    def _product_rule(self, channel: Channel) -> Rule:
        if isinstance(channel, Laplacian):
            return [(1, self.index[channel], 0), *self._gradients(channel, 2)]
        return self._leibniz(channel, channel)

    def _chain_rule(self, channel: Channel) -> Rule:
        if isinstance(channel, Laplacian):
            return self._gradients(channel, 1)
        if not any(channel):
            return []
        # One derivative gives f'(b)·b', and Leibniz's rule the rest. The rarest axis leaves the fewest terms.
        axis = channel.index(min(order for order in channel if order))
        return self._leibniz(_minus(channel, unit(axis, len(channel))), channel)
