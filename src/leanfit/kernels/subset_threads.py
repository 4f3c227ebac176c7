"""Share the compiled subset search among the cores, in stretches short enough to interrupt."""

from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import numpy as np

from leanfit.kernels.subset_problem import Found, Limits, Problem, States
from leanfit.kernels.subset_tree import explore
from leanfit.numerics.threads import n_threads

# The nodes in a stretch: at first enough to finish a small search, and at most some 50 ms' worth.
_FIRST_BUDGET, _BUDGET = 300, 4_000
# Past this many columns a node takes longer, by about their square.
_USUAL_WIDTH = 60


def search(problem: Problem, root: States, limits: Limits) -> Generator[Found, None, None]:
    """Search below a node, and report after each stretch."""
    most = 1 + int(_BUDGET * min(1, _USUAL_WIDTH / len(problem.products)) ** 2)
    found, waiting = explore(problem, limits(), root[None], min(_FIRST_BUDGET, most))
    yield found
    n_nodes, running = found.n_nodes, set[Future[tuple[Found, States]]]()
    with ThreadPoolExecutor(n_threads()) as pool:
        while running or len(waiting):
            budget = min(max(_FIRST_BUDGET, n_nodes // 4), most)
            for n_idle in range(min(n_threads() - len(running), len(waiting)), 0, -1):
                # Every so-manyth node, so that large and small subtrees are shared alike.
                is_taken = np.arange(len(waiting)) % (n_idle + bool(running)) == 0
                running.add(pool.submit(explore, problem, limits(), waiting[is_taken], budget))
                waiting = waiting[~is_taken]
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                found, undone = future.result()
                n_nodes, waiting = n_nodes + found.n_nodes, np.concatenate([undone, waiting])
                yield found
