"""The width sweep's tables are what their names say."""

import numpy as np
import pytest

import strewn as sw
from workloads.widths.tables import FORMATS, IN_CACHE, PLACES, Table, ragged_offsets


@pytest.mark.parametrize("width", [1, 7, 512])
@pytest.mark.parametrize("format_name", FORMATS)
def test_a_table_fills_its_place_with_finite_rows_that_the_ids_cover(format_name, width):
    table = Table(format_name, IN_CACHE, width)
    assert 0 <= PLACES[IN_CACHE] - table.array().nbytes < table.row_bytes
    ids = table.ids(1 << 20)
    first = ids.members[0]
    assert first.max() > 0.99 * (table.rows - 1)
    bags = sw.embedding_bag(table.tensor(), first, ragged_offsets(ids)[:-1]).numpy()
    assert bags.shape[1] == width
    assert np.isfinite(bags).all()
