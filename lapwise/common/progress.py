"""The progress bar of every long job, on a terminal or in a notebook."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from lapwise.common.cores import Advance
from lapwise.common.silence import may_redirect

REFRESH_S = 0.25


@contextmanager
def live_line(*, transient: bool = False) -> Iterator[Callable[[RenderableType], None] | None]:
    """Yield a function that redraws one line, or None if standard error is a file or a pipe."""
    console = Console(stderr=True)
    if console.is_jupyter:  # Rich's own live display would need the ipywidgets package there
        from IPython.display import display

        output = display({"text/plain": ""}, raw=True, display_id=True)
        yield output.update
        if transient:
            output.update({"text/plain": ""}, raw=True)
    elif console.is_terminal:
        # Where standard error may be redirected, Rich prints messages above the line and not across it.
        live = Live(
            console=console,
            auto_refresh=False,
            transient=transient,
            redirect_stdout=False,
            redirect_stderr=may_redirect.get(),
        )
        live.start()
        try:
            yield lambda line: live.update(line, refresh=True)
        finally:
            with suppress(OSError, SystemExit):
                live.stop()
    else:
        yield None


@contextmanager
def progress(job: str, total: float | None) -> Iterator[Advance]:
    """Show `job` with its time left, and yield a function that advances it. A log gets only the last state."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=Console(stderr=True))
    task, due_s = bar.add_task(job, total=total), 0.0

    def draw(show: Callable[[RenderableType], None]) -> None:
        # If the terminal or pipe has closed, Rich fails or exits, and there may still be files to finish.
        with suppress(OSError, SystemExit):
            show(bar.make_tasks_table(bar.tasks))

    def advance(amount: float) -> None:
        nonlocal due_s
        bar.advance(task, amount)
        if show and time.monotonic() >= due_s:
            due_s = time.monotonic() + REFRESH_S
            draw(show)

    with live_line() as show:
        advance(0)
        try:
            yield advance
        finally:
            draw(show or bar.console.print)
