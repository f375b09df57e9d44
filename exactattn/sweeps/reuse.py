"""When a stored result may stand for a task: its key is the same, and so is all that it read."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from exactattn.sweeps.fingerprint import Reach, identify
from exactattn.sweeps.inputs import Record
from exactattn.sweeps.origin import library_edition
from exactattn.sweeps.precisions import Precisions
from exactattn.sweeps.running import Finished, Job
from exactattn.sweeps.store import MISSING, Store

# These read files in compiled code or in other processes, where no audit event shows it.
_HIDDEN_READERS = {
    "safetensors",
    "tokenizers",
    "transformers",
    "h5py",
    "tables",
    "netCDF4",
    "pyarrow",
    "polars",
}
_HIDDEN_READERS |= {
    "duckdb",
    "cv2",
    "onnxruntime",
    "ctypes",
    "multiprocessing",
    "joblib",
    "dask",
    "distributed",
}
_HIDDEN_READS = {"from_pretrained", "from_file", "read_parquet", "read_feather", "read_hdf", "stdin"}
_HIDDEN_READS |= {"ProcessPoolExecutor"}


class SavedWork:
    """One function's results in a store."""

    def __init__(self, store: Store, function: Callable[[Any], Any], precisions: Precisions) -> None:
        self._store = store
        self._holds = {"": True}
        self._emptied: set[Any] = set()
        self._work, reach = identify((function, tuple(precisions), library_edition()))
        self._files, self._is_blind = self._prepare(reach)

    def job(self, task: Any) -> Job:
        """The task, already finished if the store can answer for it."""
        key, reach = identify((self._work, task))
        files, is_blind = self._prepare(reach)
        if self._is_blind or is_blind:
            return Job(task)
        match self._store.get(key):
            case (str(record), result) if self._still_holds(record):
                return Job(task, finished=Finished(result, None))
        return Job(task, key, self._files + files)

    def save(self, job: Job, finished: Finished) -> None:
        if finished.record is not None:
            if record := finished.record.key:
                self._store.put(record, tuple(finished.record))
            self._store.put(job.key, (record, finished.result))

    def _prepare(self, reach: Reach) -> tuple[tuple[str, ...], bool]:
        """The files that the work names, and whether it reads out of our sight."""
        for cached in set(reach.caches) - self._emptied:
            cached.cache_clear()  # It may hold what a file said before we were watching.
            self._emptied.add(cached)
        if hidden := sorted(reach.packages & _HIDDEN_READERS | reach.names & _HIDDEN_READS):
            warnings.warn(f"results are not stored, since we cannot see what {hidden[0]} reads", stacklevel=1)
        return tuple(sorted(filter(_holds_data, reach.texts))), bool(hidden)

    def _still_holds(self, key: str) -> bool:
        chain = []
        while key not in self._holds:
            chain.append(key)
            self._holds[key] = False
            stored = self._store.get(key)
            if stored is MISSING or not Record(*stored).still_holds():
                return False
            key = stored[0]
        self._holds.update(dict.fromkeys(chain, self._holds[key]))
        return self._holds[key]


def _holds_data(text: str) -> bool:
    return bool(os.path.splitext(text)[1]) and os.path.isfile(text) and os.path.getsize(text) > 0
