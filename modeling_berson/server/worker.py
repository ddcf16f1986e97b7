"""One thread that owns the pipeline. Requests that wait together are answered in one batch."""

import threading
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ..inference.tasks import Task
from ..inputs.documents import Document
from ..inputs.options import CallOptions
from ..pipelines import SentenceOrderingPipeline, warn_of_cuts

_Result = TypeVar("_Result")
# Documents in a batch, past which the next request waits for the next one.
_BATCH = 64


class QueueFull(Exception):
    pass


@dataclass
class Answer(Generic[_Result]):
    result: _Result
    notes: list[str]  # what was warned of meanwhile


@dataclass
class _Job:
    run: Callable[[list[Document]], Any]
    # Jobs with equal keys share a call of `run`. One without a key is run by itself.
    key: object = None
    documents: list[Document] = field(default_factory=list)
    future: Future = field(default_factory=Future)


class Worker:
    """`defaults` are the server's own options, and `capacity` how many requests may wait."""

    def __init__(self, orderer: SentenceOrderingPipeline, defaults: dict[str, object], capacity: int) -> None:
        self.orderer, self.defaults, self.capacity = orderer, defaults, capacity
        self._waiting: list[_Job] = []
        self._changed, self._is_open = threading.Condition(), True
        self._thread = threading.Thread(target=self._work, name="berson-worker", daemon=True)
        self._thread.start()

    def options(self, given: dict[str, object], unused: tuple[str, ...] = ()) -> CallOptions:
        return self.orderer.resolve_options(self.defaults | given, unused)

    def batched(self, task: Task, documents: list[Document], options: CallOptions) -> Future[list]:
        # The documents carry their constraints by now.
        options = replace(options, fixed=None, before=None)

        def run(documents: list[Document]) -> list:
            counts: Counter[str] = Counter()
            results = list(self.orderer.stream(task, documents, options, counts))
            warn_of_cuts(counts, options)
            return results

        return self._submit(_Job(run, (task, options), documents))

    def alone(self, function: Callable[[], _Result], *, is_admitted: bool = False) -> Future[Answer[_Result]]:
        """`is_admitted` is for the later steps of a request, which a full queue must not cut short."""

        def run(_: list[Document]) -> Answer[_Result]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                result = function()
            return Answer(
                result, list(dict.fromkeys(str(one.message) for one in caught if one.category is UserWarning))
            )

        return self._submit(_Job(run), is_admitted)

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify()
        self._thread.join()
        for job in self._waiting:
            job.future.cancel()

    def _submit(self, job: _Job, is_admitted: bool = False) -> Future:
        with self._changed:
            if len(self._waiting) >= self.capacity and not is_admitted:
                raise QueueFull("The server is busy. Try again in a moment.")
            self._waiting.append(job)
            self._changed.notify()
        return job.future

    def _take(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._is_open)
            if not self._is_open:
                return []
            taken, rest = self._waiting[:1], list[_Job]()
            for job in self._waiting[1:]:
                has_room = sum(len(one.documents) for one in [*taken, job]) <= _BATCH
                (taken if job.key and job.key == taken[0].key and has_room else rest).append(job)
            self._waiting = rest
        return taken

    def _work(self) -> None:
        while jobs := self._take():
            if wanted := [job for job in jobs if job.future.set_running_or_notify_cancel()]:
                self._answer(wanted)

    def _answer(self, jobs: list[_Job]) -> None:
        try:
            results = jobs[0].run([document for job in jobs for document in job.documents])
        except Exception as error:
            if len(jobs) == 1:
                return jobs[0].future.set_exception(error)
            # One request's mistake must not fail the others.
            for job in jobs:
                self._answer([job])
            return
        for job in jobs:
            count = len(job.documents)
            job.future.set_result(results[:count] if job.key else results)
            results = results[count:] if job.key else results
