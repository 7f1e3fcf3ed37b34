"""Reading traces with h5py alone."""

import h5py
import numpy as np

PROVENANCE = {
    "command_line",
    "ranks",
    "seconds",
    "setup_seconds",
    "hops_per_second",
    "peak_rss_bytes",
}


def read(path):
    """Every dataset by its path, and the root attributes under "attrs"."""
    with h5py.File(path) as file:
        content = {"attrs": dict(file.attrs)}

        def add(name, item):
            if isinstance(item, h5py.Dataset):
                assert item.attrs["description"], name
                content[name] = item[()]

        file.visititems(add)
    return content


def rows(trace, group, *columns):
    return list(zip(*(trace[f"{group}/{column}"].tolist() for column in columns), strict=True))


def link_rows(trace, group):
    return rows(trace, group, "cycle", "node", "port", "packet")


def assert_same_data(path, other_path):
    trace, other = read(path), read(other_path)
    assert trace.keys() == other.keys()
    assert trace["attrs"].keys() == other["attrs"].keys()
    for name in trace["attrs"].keys() - PROVENANCE:
        assert trace["attrs"][name] == other["attrs"][name], name
    for name in trace.keys() - {"attrs"}:
        if not name.startswith("ranks/"):
            np.testing.assert_array_equal(trace[name], other[name], err_msg=name, strict=True)
