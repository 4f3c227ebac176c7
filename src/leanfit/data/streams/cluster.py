"""Run a pass on Dask. Each worker reads its own chunks, and only merged results come back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

from leanfit.data.streams.checksums import Checksum
from leanfit.data.streams.chunks import FAN_IN, Chunks, Job, placed
from leanfit.data.table import Table
from leanfit.display.progress import Progress
from leanfit.errors import LeanfitError, missing_extra

_Out = TypeVar("_Out")

_PATIENCE = 10  # seconds, for a scheduler to answer


class DaskChunks(Chunks):
    """A Dask DataFrame, on whichever scheduler its user has chosen."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame.copy()
        self._sizes = [int(size) for size in frame.map_partitions(len).compute()]
        super().__init__("the Dask table", list(map(str, frame.columns)), sum(self._sizes))

    def _partitions(self, columns: Sequence[str]) -> list[Any]:
        keys = dict(zip(self.names, self._frame.columns, strict=True))
        partitions = self._frame[[keys[name] for name in columns]].to_delayed()
        # To choose columns lets Dask read fewer, but then it may also join partitions.
        if len(partitions) != len(self._sizes):
            partitions = [
                each[[keys[name] for name in columns]] for each in self._frame.to_delayed()
            ]
        return list(partitions)

    def _read(self, columns: Sequence[str]) -> Iterator[Table]:
        return (_from_pandas(each.compute()) for each in self._partitions(columns))

    def _run(self, job: Job[_Out]) -> tuple[_Out | None, dict[str, Checksum]]:
        return run_on_dask(job, _from_pandas, self._partitions(job.columns), self._sizes, None)


def run_on_dask(
    job: Job[_Out],
    load: Callable[[Any], Table],
    parts: Sequence[Any],
    sizes: Sequence[int],
    scheduler: str | None,
) -> tuple[_Out | None, dict[str, Checksum]]:
    """A task for each part, and a tree of tasks to merge them. Dask reruns any that it loses."""
    with _connected(scheduler) as client, Progress("Waiting for the workers"):
        import dask

        shared = dask.delayed(partial(_on_part, job, load), traverse=False)
        join = dask.delayed(partial(_joined, job), traverse=False)
        starts = accumulate(sizes[:-1], initial=0)
        tasks = [shared(part, first) for part, first in zip(parts, starts, strict=True)]
        while len(tasks) > 1:
            tasks = [join(*tasks[at : at + FAN_IN]) for at in range(0, len(tasks), FAN_IN)]
        done: tuple[_Out | None, dict[str, Checksum]] = tasks[0].compute(scheduler=client)
    return done


def _on_part(job: Job[Any], load: Callable[[Any], Table], part: Any, first: int) -> Any:
    return job.run(placed(load(part), first))


def _joined(job: Job[Any], *done: Any) -> Any:
    return job.join(done)


def _from_pandas(partition: Any) -> Table:
    from leanfit.data.pandas_table import PandasTable

    return PandasTable(partition)


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("A cluster", "dask") from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise LeanfitError(
            f"No Dask scheduler answers at `{address}`. Give the address that it printed when it "
            "started, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        if not client.nthreads():
            raise LeanfitError(f"The scheduler at `{address}` has no workers. Start one first.")
        yield client
