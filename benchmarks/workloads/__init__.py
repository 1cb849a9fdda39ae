"""Every case, in the order of the tables."""

from workloads import bag, footprint, index_copy, lookup, order, scaling, small, step
from workloads.family import gathers, ordering, scatters, segments, tables
from workloads.text import classifier

CASES = [
    *lookup.CASES,
    *index_copy.CASES,
    *bag.CASES,
    *step.CASES,
    *order.CASES,
    *small.CASES,
    *classifier.CASES,
    *scaling.CASES,
    *footprint.CASES,
    *gathers.CASES,
    *scatters.CASES,
    *segments.CASES,
    *ordering.CASES,
    *tables.CASES,
]
