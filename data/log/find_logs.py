"""Finding the logs at or below a path."""

from pathlib import Path

from data.log.find_images import folders_below
from data.log.parse import AFTER_IMAGE
from data.table import read_text
from lapwise.common.errors import InputError
from lapwise.common.messages import say

LOG_NAME = "driving_log.csv"
RUN_TABLE = "run_????_??_??_*"  # the name of a table that `drive` wrote
MAX_LOG_BYTES = 500_000_000  # about a million and a half rows
SEARCH_DEPTH = 6
HOW_TO_RECORD = (
    "To record, choose Training Mode in the simulator, press R, pick a folder, drive, and press R again. "
    "`python -m sim --help` shows how to record without Unity."
)


def find_logs(path: Path) -> list[Path]:
    """The log files at or below a path, or the path itself if it is a folder recorded by `drive`.

    Such a folder holds a model's own driving, which is no good for training or scoring, so it is used only if named.
    """
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"There is no log or folder at {path}. {_nearby(path) or HOW_TO_RECORD}")
    tables = _tables(path)
    if logs := _logs(path):
        return logs
    if runs_in(path):
        return [path]
    below = list(folders_below(path, SEARCH_DEPTH))[1:]
    logs = [log for folder in below for log in _logs(folder)]
    if len(tables) == 1 and (not logs or _names_images(tables[0])):
        return tables
    runs = [folder for folder in below if runs_in(folder)]
    if logs:
        if runs:
            more = f" and {len(runs) - 1} more" if len(runs) > 1 else ""
            say(f"Left out {runs[0]}{more}, recorded by `drive`. Name such a folder to use it.")
        return logs
    if path.name.upper() == "IMG" and _tables(path.parent):
        return find_logs(path.parent)
    if tables:
        raise InputError(f"{path} has no {LOG_NAME}. Name the log itself, such as {tables[0]}.")
    if runs:
        raise InputError(f"{path} has no {LOG_NAME}. To use a folder recorded by `drive`, name it, such as {runs[0]}.")
    if renamed := [table for folder in below for table in folder.glob("*[lL][oO][gG]*.[cC][sS][vV]")]:
        raise InputError(f"{path} has no {LOG_NAME}. Name the log itself, such as {renamed[0]}.")
    advice = _unzip_advice(path, "*") or HOW_TO_RECORD
    raise InputError(f"There is no {LOG_NAME} in {path}, or up to {SEARCH_DEPTH} folders below it. {advice}")


def runs_in(folder: Path) -> list[Path]:
    """The tables that `drive` wrote there, one for each run."""
    return [table for table in _tables(folder) if table.match(RUN_TABLE)]


def _tables(folder: Path) -> list[Path]:
    return sorted(table for table in folder.glob("*.[cC][sS][vV]") if table.is_file() and table.name[0] != ".")


def _logs(folder: Path) -> list[Path]:
    return [table for table in _tables(folder) if table.name.lower() == LOG_NAME]


def _names_images(table: Path) -> bool:
    """Whether a table could be a log under another name, rather than a training history or some other list."""
    try:
        return bool(AFTER_IMAGE.search(read_text(table, MAX_LOG_BYTES)))
    except InputError:
        return False


def _nearby(missing: Path) -> str:
    """Advice, if a log of that name, or the archive that it came in, is close by."""
    home = next((folder for folder in missing.parents if folder.is_dir()), Path())
    if home != Path(home.anchor or "/"):  # a whole disk is not close by
        for folder in folders_below(home, SEARCH_DEPTH) if missing.suffix else ():
            if same := [table for table in _tables(folder) if table.name.lower() == missing.name.lower()]:
                return f"There is one at {same[0]}: give that path if it is the one."
    return _unzip_advice(home, "*" if missing.suffix else missing.name)


def _unzip_advice(folder: Path, stem: str) -> str:
    archives = sorted(file for file in folder.glob("*.zip") if stem in ("*", file.stem))
    return f"If it is in {archives[0]}, unzip it first." if archives else ""
