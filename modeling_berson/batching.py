"""Groups a stream of documents into batches, whose pairs the model then pools."""

from collections.abc import Iterable, Iterator

# A batch has a relation vector for each of documents × longest² slots, so this bounds its memory.
_PAIR_SLOTS = 2048
_MOST_DOCUMENTS = 64


def batches(documents: Iterable[list[str]], size: int | None = None) -> Iterator[list[list[str]]]:
    """Consecutive documents: `size` at a time, or as many as fit if no size is given.

    If the stream fails, the documents before the failure are still given first.
    """
    batch: list[list[str]] = []
    try:
        for document in documents:
            if batch and size is None and (len(batch) + 1) * max(map(len, [*batch, document])) ** 2 > _PAIR_SLOTS:
                yield batch
                batch = []
            batch.append(document)
            if len(batch) == (size or _MOST_DOCUMENTS):
                yield batch
                batch = []
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
