"""Letter groups: two levels share a letter exactly when they were not found to differ."""

from string import ascii_letters

import numpy as np

from leanfit.numerics.arrays import Bools


def letter_groups(is_alike: Bools) -> list[str]:
    """The letters of each row of a symmetric matrix. The first row gets `a`."""
    groups = _cliques(is_alike)
    names = [
        ascii_letters[n % len(ascii_letters)] + str(n // len(ascii_letters) or "")
        for n in range(len(groups))
    ]
    return ["".join(names[n] for n in np.flatnonzero(row).tolist()) for row in np.transpose(groups)]


def _cliques(is_alike: Bools) -> list[Bools]:
    """Cover every alike pair with a largest set of levels that are all alike."""
    uncovered, groups = is_alike.copy(), []
    for first in range(len(is_alike)):
        while uncovered[first].any():
            members = is_alike[first] & is_alike[np.flatnonzero(uncovered[first])[-1]]
            for level in np.flatnonzero(members).tolist():
                if members[level]:
                    members &= is_alike[level]
            uncovered[np.ix_(members, members)] = False
            groups.append(members)
    return sorted(groups, key=lambda members: (~members).tobytes())
