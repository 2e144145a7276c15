"""Where trials run: on this machine's cores, or on a Dask cluster. Both are `concurrent.futures` executors."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from slicecast.model.errors import SlicecastError
from slicecast.model.wording import quote

_WAIT_SECONDS = 10


@contextmanager
def workers(cluster: str | None) -> Iterator[tuple[Executor, int]]:
    """With how many things it can do at once."""
    with _on_cluster(cluster) if cluster else _on_this_machine() as found:
        yield found


@contextmanager
def _on_this_machine() -> Iterator[tuple[Executor, int]]:
    # The standard library's pool would run the user's whole script again in each worker.
    from loky import ProcessPoolExecutor

    cores = os.process_cpu_count() or 1
    executor = ProcessPoolExecutor(cores)
    try:
        yield executor, cores
    except BrokenExecutor:
        raise SlicecastError("A worker was killed, most likely for want of memory. Shorten the window.") from None
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _on_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SlicecastError("A cluster needs Dask. Install it with: pip install distributed") from None
    try:
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise SlicecastError(f"No Dask scheduler answers at {quote(address)}. Give one like tcp://host:8786.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except TimeoutError:
            raise SlicecastError(f"The Dask scheduler at {quote(address)} has no worker. Start some.") from None
        except (KilledWorker, ImportError, OSError, RuntimeError) as error:
            raise SlicecastError(
                f"The cluster at {quote(address)} failed: {str(error)[:300]} "
                "Its scheduler and workers need enough memory, and this version of slicecast."
            ) from None
