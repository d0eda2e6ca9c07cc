"""Runs a long computation as a generator of frames, one frame per request, to show progress.

A request names each job's frame index, so equal requests give equal views. Frames are cached
only for speed: a new worker reruns the generator up to the requested index.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple


class JobFrame[T](NamedTuple):
    value: T
    frame_index: int
    is_last: bool


class _Job:
    def __init__(self) -> None:
        self.frames: list[Any] = []
        self.generator: Iterator[Any] | None = None


@lru_cache(maxsize=48)
def _get_job(_room: Hashable, _name: str) -> _Job:
    return _Job()


class JobRunner:
    """Takes each job's frame index by name, and collects the next ones in `requested_frames`."""

    def __init__(self, frame_indices: Mapping[str, int], room: Hashable) -> None:
        self._frame_indices, self._room = frame_indices, room
        self.requested_frames: dict[str, int] = {}

    def advance_job[T](
        self, name: str, start: Callable[[], Iterator[T]], max_index: int = 10**6
    ) -> JobFrame[T]:
        """Return the job's current frame, and request the next unless `max_index` is reached.

        Results are cached by (room, name), so `name` must encode every other input of `start`.
        `start` must yield at least once, about every 30 ms, and never mutate a yielded value.
        """
        job = _get_job(self._room, name)
        job.generator = job.generator or start()
        index = min(self._frame_indices.get(name, 0), max_index)
        try:
            # Compute one extra frame, to know whether `index` is the last.
            for _ in range(index + 2 - len(job.frames)):
                job.frames.append(next(job.generator))
        except StopIteration:
            index = min(index, len(job.frames) - 1)
        except BaseException:
            _get_job.cache_clear()  # a generator that raised would appear to be exhausted
            raise
        is_last = index == len(job.frames) - 1
        if not is_last and index < max_index:
            self.requested_frames[name] = index + 1
        return JobFrame(job.frames[index], index, is_last)
