"""A short run of `make soak`."""

import sys

import pytest

from tests.soak import faults, load

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="finds and counts processes as Linux has them"
)


@pytest.mark.slow
def test_each_kind_of_fault_breaks_no_promise(backend):
    figures, broken = faults.soak(seed=1, sessions=3, faults=11, legs=3, lasting=0, engine=backend)
    assert not any(broken.values()), broken
    assert figures["Payments"] and figures["Tabs reopened"]


@pytest.mark.slow
def test_500_clients_keep_their_tabs_apart(site):
    assert dict(load.crowd(site, clients=500, tabs=8))["The daemon (MB)"] < 80
