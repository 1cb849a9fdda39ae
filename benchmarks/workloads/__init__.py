"""Every case, in the order of the tables."""

from workloads import (
    bag,
    bindings,
    footprint,
    hash_grid,
    index_copy,
    lookup,
    many_cores,
    many_tables,
    order,
    products,
    safety,
    scaling,
    small,
    step,
    wasm,
)
from workloads.exports import large_table, planning, released, serving
from workloads.family import dense, gathers, ordering, scatters, segments, tables
from workloads.models import captured, entities, graph, image, in_libmf, ratings
from workloads.text import classifier

CASES = [
    *lookup.CASES,
    *index_copy.CASES,
    *bag.CASES,
    *step.CASES,
    *many_tables.CASES,
    *order.CASES,
    *small.CASES,
    *classifier.CASES,
    *image.CASES,
    *graph.CASES,
    *ratings.CASES,
    *in_libmf.CASES,
    *entities.CASES,
    *captured.CASES,
    *serving.CASES,
    *released.CASES,
    *planning.CASES,
    *large_table.CASES,
    *bindings.CASES,
    *wasm.CASES,
    *hash_grid.CASES,
    *products.CASES,
    *scaling.CASES,
    *many_cores.CASES,
    *safety.CASES,
    *footprint.CASES,
    *gathers.CASES,
    *scatters.CASES,
    *segments.CASES,
    *ordering.CASES,
    *tables.CASES,
    *dense.CASES,
]
