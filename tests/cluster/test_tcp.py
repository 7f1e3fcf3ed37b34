"""Nothing relies on ranks that share memory."""

import h5py
import numpy as np
import pytest

TCP_ONLY = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "tcp,self",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_coll": "^sm",
    "OMPI_MCA_osc": "^sm",
}


def columns(path):
    names = []
    with h5py.File(path) as trace:
        trace.visit(names.append)
        tables = (name for name in names if not name.startswith("ranks"))
        return {name: trace[name][()] for name in tables if isinstance(trace[name], h5py.Dataset)}


@pytest.mark.parametrize(
    "job",
    [
        "permute --network hypercube:16",
        "permute --network torus:9x7 --detail hops",
        "fanout --network multiring:1000",
        "alltoall --network torus:5x4 --single-port --detail hops",
    ],
)
def test_tcp_gives_the_results_of_one_rank(takt, job):
    alone = takt(*job.split(), "--trace", "alone.h5")
    spread = takt(*job.split(), "--trace", "tcp.h5", ranks=3, env=TCP_ONLY)
    assert (spread["ranks"], spread["digest"]) == (3, alone["digest"])
    np.testing.assert_equal(columns(takt.folder / "tcp.h5"), columns(takt.folder / "alone.h5"))
