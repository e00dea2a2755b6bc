"""Small engineering models, in SI units. A lower limit is an upper limit on the negative."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..problems import Array
from .model import Model

STEEL = 7850  # kg/m³
GRAVITY = 9.81


def model(
    simulate: Callable[[Array], Array],
    variables: Sequence[tuple[float, float, float]],
    limits: Sequence[float],
    equalities: int = 0,
) -> Model:
    """Each variable is (low, start, high)."""
    rows = np.array(variables, float)
    return Model(
        simulate.__name__, simulate, rows[:, 1], rows[:, ::2], np.array(limits, float), equalities
    )


def tank(x: Array) -> Array:
    """The mass of a tank with domed ends at 25 bar; its two stresses, its length and its volume."""
    radius, length, wall, dome = x
    mass = STEEL * 2 * math.pi * radius * (length * wall + 2 * radius * 2.2 * dome)
    volume = math.pi * radius**2 * (length + 4 / 3 * radius)
    stresses = 2.5e6 * (radius / wall + 0.6), 2.5e6 * (radius / (2 * dome) + 0.1)
    return np.array([mass, *stresses, length + 2 * radius, volume])


def mast(x: Array) -> Array:
    """The mass of a 9 m tube under 200 kN; its stress, and the shares of both buckling loads."""
    diameter, wall = x
    area = math.pi * wall * (diameter - wall)
    inertia = math.pi / 64 * (diameter**4 - (diameter - 2 * wall) ** 4)
    stress = 2e5 / area + 2e5 * 0.03 * diameter / (2 * inertia)
    euler, wrinkling = math.pi**2 * 2.1e11 * inertia / 18**2, 0.25 * 2.1e11 * wall / diameter
    return np.array([STEEL * 9 * area, stress, 2e5 / euler, stress / wrinkling])


def heat_sink(x: Array) -> Array:
    """The mass of a finned plate under 150 W; its warming, pressure drop and fan power."""
    height, fin, gap, base, speed = x
    side, conductivity = 0.1, 200
    fins = side / (fin + gap)
    film = math.hypot(3.9 * math.sqrt(speed / side), 0.1 / gap)
    depth = height * math.sqrt(2 * film / (conductivity * fin))
    wetted = fins * side * (2 * height * math.tanh(depth) / depth + gap)
    flow = speed * fins * gap * height
    spreading = 0.1 / (conductivity * base) + base / (conductivity * side**2)
    rise = 150 * (1 / (film * wetted) + 1 / (2400 * flow) + spreading)
    drop = 12 * 1.8e-5 * side * speed / gap**2 + 0.9 * speed**2
    return np.array([2700 * side * (side * base + fins * fin * height), rise, drop, drop * flow])


def rocket(x: Array) -> Array:
    """The mass at lift-off, by three stages' fuel and thrust; accelerations, and the last speed."""
    mass, speed, first, last = 1500.0, 0.0, [], []
    for fuel, thrust, exhaust, steepness in zip(
        x[:3], x[3:], (4300, 3300, 2800), (0.1, 0.4, 0.9), strict=True
    ):
        empty = mass + 0.08 * fuel + thrust / 600
        mass = empty + fuel
        speed += exhaust * (math.log(mass / empty) - steepness * GRAVITY * fuel / thrust)
        first.append(-thrust / mass)
        last.append(thrust / empty)
    return np.array([mass, *first, *last, speed])


def reactors(x: Array) -> Array:
    """The volume of four stirred tanks for A → B → C, by volumes and temperatures; A and C left."""
    a, b = 1.0, 0.0
    for volume, kelvin in x.reshape(2, -1).T:
        coldness = 1 / kelvin - 1 / 350
        first, second = volume * math.exp(-5000 * coldness), volume * math.exp(-9000 * coldness)
        a /= 1 + first
        b = (b + first * a) / (1 + 0.04 * second)
    return np.array([x[:4].sum(), a, 1 - a - b])


def water_main(x: Array) -> Array:
    """The cost of twelve pipes in a tree, by diameters; the head lost to each node, and speeds."""
    parents = (-1, 0, 1, 2, 1, 4, 5, 0, 7, 8, 7, 10)
    lengths = 300.0 + 70 * (np.arange(12) * 5 % 12)
    feeds = np.eye(12)  # whether the pipe of a column lies on the way to the node of a row
    for node, parent in enumerate(parents[1:], 1):
        feeds[node] += feeds[parent]
    flows = (0.01 + 0.004 * (np.arange(12) % 4)) @ feeds
    losses = 10.67 * lengths * (flows / 120) ** 1.852 / x**4.87  # Hazen and Williams
    return np.hstack([900 * lengths @ x**1.4, feeds @ losses, 4 * flows / (math.pi * x**2)])


MODELS = [
    model(
        tank,
        [(0.3, 1, 3), (0.5, 4, 20), (2e-3, 0.03, 0.1), (2e-3, 0.03, 0.1)],
        [1.4e8, 1.4e8, 9, 25],
        equalities=1,
    ),
    model(mast, [(0.05, 0.15, 1), (5e-4, 0.01, 0.02)], [1.6e8, 0.5, 0.5]),
    model(
        heat_sink,
        [
            (0.01, 0.03, 0.08),
            (2e-4, 2e-3, 4e-3),
            (1e-3, 4e-3, 0.01),
            (1e-3, 8e-3, 0.02),
            (1, 3, 12),
        ],
        [45, 60, 1.2],
    ),
    model(
        rocket,
        [(1e3, 1e4, 5e4), (3e3, 3e4, 2e5), (1e4, 1e5, 1e6)]
        + [(1e4, 1e5, 1e6), (5e4, 6e5, 5e6), (2e5, 2e6, 2e7)],
        [-5, -8, -13, 45, 45, 45, 8200],
        equalities=1,
    ),
    model(reactors, [(0.05, 1, 20)] * 4 + [(300, 350, 400)] * 4, [0.05, 0.12]),
    model(water_main, [(0.05, 0.3, 0.8)] * 12, [25] * 12 + [2] * 12),
]
