"""Users' files and the benchmarks, as Datasets."""

from .loading import load_documents

__all__ = ["load_documents"]
