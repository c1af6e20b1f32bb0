"""A small Dask cluster on loopback."""

import gc
import warnings
from contextlib import contextmanager

import pytest


@contextmanager
def on_dask():
    distributed = pytest.importorskip("distributed")
    shape = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ResourceWarning)  # Dask sometimes drops a socket of its own as it stops
        with distributed.LocalCluster(**shape) as cluster, distributed.Client(cluster) as dask:
            yield dask.get_executor()
        del cluster, dask
        gc.collect()
