"""The progress bar of every long job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


@contextmanager
def progress(job: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show `job` with its time left on standard error, and yield a function that advances it."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task(job, total=total)
    bar.start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        # If the terminal or pipe has closed, Rich fails or exits, and there may still be files to finish.
        with suppress(OSError, SystemExit):
            bar.stop()
