"""How often `compare_groups` rejects a true null hypothesis, and which routes it takes."""

from collections import Counter

import numpy as np

import leanfit as lf

RUNS = 2_000


def normal(*groups):
    return lambda random: [50 + sd * random.normal(size=n) for n, sd in groups]


def drawn(draw, *sizes):
    return lambda random: [draw(random, n) for n in sizes]


def within_blocks(draw, n_blocks, *spreads):
    def sample(random):
        block = random.normal(size=n_blocks)
        return [block + spread * draw(random, n_blocks) for spread in spreads]

    return sample


def gaussian(random, n):
    return random.normal(size=n)


def lognormal(random, n):
    return random.lognormal(size=n)


def heavy(random, n):
    return random.standard_t(2, size=n)


INDEPENDENT = {
    "normal, 2 × 10": normal((10, 1), (10, 1)),
    "normal, the small group more spread": normal((8, 4), (30, 1)),
    "normal, 4 × 12": normal(*[(12, 1)] * 4),
    "normal, 4 × 12, unequal spread": normal((12, 1), (12, 1), (12, 2), (12, 3)),
    "normal, 3 groups, the smallest more spread": normal((8, 3), (15, 1), (30, 1)),
    "lognormal, 10 and 25": drawn(lognormal, 10, 25),
    "lognormal, 3 × 20": drawn(lognormal, 20, 20, 20),
    "exponential, 10 and 25": drawn(lambda random, n: random.exponential(size=n), 10, 25),
    "heavy tails, 2 × 15": drawn(heavy, 15, 15),
    "heavy tails, 3 × 15": drawn(heavy, 15, 15, 15),
    "counts with many zeros, 3 × 20": drawn(lambda random, n: random.poisson(0.8, n), 20, 20, 20),
}
MATCHED = {
    "normal, 15 pairs": within_blocks(gaussian, 15, 1, 1),
    "heavy tails, 15 pairs": within_blocks(heavy, 15, 1, 1),
    "normal, 12 blocks of 4, not spherical": within_blocks(gaussian, 12, 1, 1, 1, 3),
    "heavy tails, 12 blocks of 4": within_blocks(heavy, 12, 1, 1, 1, 1),
}

if __name__ == "__main__":
    print("| data with no true difference | rejected | means | geometric means | ranks |")
    print("|---" * 5 + "|")
    for name, sample in (INDEPENDENT | MATCHED).items():
        random = np.random.default_rng(1)
        results = [lf.compare_groups(*sample(random), paired=name in MATCHED) for _ in range(RUNS)]
        routes = Counter(result.compared for result in results)
        shares = [f"{routes[route] / RUNS:.0%}" for route in ("means", "geometric means", "ranks")]
        rejected = np.mean([result.test.rejected for result in results])
        print(f"| {name} | {rejected:.1%} | {' | '.join(shares)} |", flush=True)
