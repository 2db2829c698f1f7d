"""Grouping rows by small numbers."""

import numpy as np
import pytest

from graphmill.imports.partitioned.numbering import groups, picked


@pytest.mark.parametrize("type", [np.uint16, np.int32])
@pytest.mark.parametrize("codes", [[], [3, 3], [900, 0, 7, 0, 900, 900]])
def test_each_group_has_its_rows_in_order(codes, type):
    places = np.arange(len(codes))
    found = [(code, picked(places, rows).tolist()) for code, rows in groups(np.array(codes, type))]
    assert found == [(c, [at for at in places if codes[at] == c]) for c in sorted(set(codes))]
