"""The defaults: which networks to try, and how large, from the problem's dimension, wavelengths and fields."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from pinncli.compiler.ansatz import Wiring
from pinncli.compiler.compile import Compiled
from pinncli.compiler.scales import BASE_WAVES
from pinncli.models.mlp import Mlp
from pinncli.models.model import Model, Weights
from pinncli.settings import Settings

DEPTH = 4
FIRST_SIZE = 330  # weights for one field; a step then costs little more than its Python
FIXED_SIZE = 1400  # for a stated schedule, under which the network cannot grow
MAX_TRAINED = 3000
MAX_FINISHED = 6500
ROWS_PER_WEIGHT = 4  # in a finish
BAND = 0.4  # radians of bandwidth for each mode: a quarter of what they could hold, as random ones leave gaps
SECONDS_PER_DIGIT = 60


@dataclass(frozen=True)
class Plan:
    compiled: Compiled
    settings: Settings
    device: torch.device

    @property
    def grows(self) -> bool:
        return self.settings.model.width is None

    @property
    def tries_waves(self) -> bool:
        """Whether to try a layer of sines first, which solves a smooth problem with no training."""
        model, stage = self.settings.model, self.settings.schedule[0]
        return (model.width, model.depth, model.activation, stage.steps) == (None,) * 4 and stage.finish

    @property
    def max_seconds(self) -> float:
        if self.settings.train.max_seconds is not None:
            return self.settings.train.max_seconds
        if all(stage.steps is not None for stage in self.settings.schedule):
            return math.inf
        return SECONDS_PER_DIGIT * max(4, -math.log10(self.settings.train.tolerance))

    @property
    def dtype(self) -> torch.dtype:
        return getattr(torch, self.settings.precision)

    @property
    def emphasis(self) -> list[np.ndarray]:
        weight = self.settings.loss.conditions or 1.0
        return [
            np.array([weight if statement.is_condition else 1.0 for statement in constraint.statements])
            for constraint in self.compiled.constraints
        ]

    @property
    def activation(self) -> str:
        """Sines where the solution turns many times, and otherwise tanh, which can also form a front."""
        return self.settings.model.activation or ("sine" if max(self._radians.values()) > 5 * BASE_WAVES else "tanh")

    @property
    def _radians(self) -> dict[str | None, float]:
        """How far the solution is expected to turn over half of each coordinate's range."""
        domain = self.compiled.domain
        return dict(zip(domain.names, domain.size / 2 * self.compiled.scales.wavenumbers))

    def _modes(self, wiring: Wiring) -> np.ndarray:
        """How many basis functions the known waves take along each argument."""
        return np.array([2 * self._radians[name] / math.pi + 3 for name in wiring.arguments])

    @staticmethod
    def _frequencies(wiring: Wiring, radians: Mapping[str | None, float], least: float) -> list[float]:
        return [max(least, radians.get(feature.argument, 0) / feature.reach) for feature in wiring.features]

    @property
    def first_size(self) -> int:
        is_open = any(stage.steps is None for stage in self.settings.schedule)
        outputs = sum(len(wiring.outputs) for wiring in self.compiled.ansatz.wirings)
        return round((FIRST_SIZE if is_open else FIXED_SIZE) * math.sqrt(outputs))

    @property
    def first_waves_size(self) -> int:
        """Enough weights for every wave that the problem is known to hold."""
        needed = sum(len(wiring.outputs) * np.prod(self._modes(wiring) - 2) for wiring in self.compiled.ansatz.wirings)
        return int(min(max(self.first_size, 3 * needed), MAX_FINISHED / 2))

    def _shares(self, size: float) -> list[float]:
        claims = [len(wiring.outputs) * len(wiring.arguments) ** 2 for wiring in self.compiled.ansatz.wirings]
        return [size * claim / sum(claims) for claim in claims]

    def _mlp(self, wiring: Wiring, size: float, depth: int, activation: str) -> Mlp:
        def sized(width: int) -> Mlp:
            return Mlp(len(wiring.features), len(wiring.outputs), width, depth if wiring.features else 0, activation)

        least = len(wiring.outputs) + 4
        return sized(least + bisect_left(range(least, 4096), 0.92 * size, key=lambda width: Model([sized(width)]).size))

    def deep_model(self, size: float) -> Model:
        """The model that is trained, with about `size` weights."""
        depth, wirings = self.settings.model.depth or DEPTH, self.compiled.ansatz.wirings
        return Model(
            [self._mlp(wiring, share, depth, self.activation) for wiring, share in zip(wirings, self._shares(size))]
        )

    def first_model(self) -> Model:
        if (width := self.settings.model.width) is None:
            return self.deep_model(self.first_size)
        return Model([network.with_width(width) for network in self.deep_model(self.first_size).networks])

    def deep(self, model: Model, random: np.random.Generator, boldness: float = 1) -> Weights:
        """Random weights, with a first layer `boldness` times as steep as suits the start of training."""
        factor = 0.5 if self.activation == "sine" else 1 / BASE_WAVES
        radians = {name: boldness * factor * turn for name, turn in self._radians.items()}
        waves = [self._frequencies(wiring, radians, boldness) for wiring in self.compiled.ansatz.wirings]
        return Weights(model, torch.tensor(model.initial(random, waves), device=self.device))

    def widened(self, weights: Weights, size: float, random: np.random.Generator, boldness: float = 1) -> Weights:
        """The same function with about `size` weights, if that is more than it has."""
        pairs = zip(weights.model.networks, self.deep_model(size).networks)
        model = Model([old.with_width(max(old.width, new.width)) for old, new in pairs])
        return weights.widened(self.deep(model, random, boldness))

    def waves(self, size: float, random: np.random.Generator) -> Weights:
        """One layer of sines, with frequencies as high as that many of them can fill in."""
        networks, frequencies = [], []
        for wiring, share in zip(self.compiled.ansatz.wirings, self._shares(size)):
            networks.append(self._mlp(wiring, share, 1, "sine"))
            modes = self._modes(wiring)
            afforded = modes * (share / len(wiring.outputs) / np.prod(modes)) ** (1 / max(1, len(modes)))
            frequencies.append(self._frequencies(wiring, dict(zip(wiring.arguments, BAND * (afforded - 2))), 0.5))
        model = Model(networks)
        theta = torch.tensor(model.initial(random, frequencies), device=self.device)
        return Weights(model, theta).quietened()
