"""The bags of a DLRM's 26 tables in one graph, against FBGEMM's table-batched bags."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant, rotating
from harness.inputs import SKEWED, Array, Sets
from harness.ours import wait_for_device
from harness.peers import in_torch, optional_module, torch

TABLE_ROWS = [int(rows) for rows in np.geomspace(100, 500_000, 26)]
WIDTH = 64
BAGS = 2048
BAG_SIZES = {"bags of 1": 1, "bags of 1 to 20": 20}
LEARNING_RATE = 0.01
EPSILON = 1e-8
COMPARED_ROWS = 500


@dataclass(frozen=True)
class Batches:
    """For each table, its size, its sets of ids and its offsets, which end with the ids' end."""

    rows: list[int]
    ids: list[Sets]
    offsets: list[Array]

    def first_weights(self) -> list[Array]:
        """The tables before any step."""
        return np.split(inputs.values(sum(self.rows), WIDTH), np.cumsum(self.rows)[:-1])

    def feeds(self) -> Sets:
        """A graph's inputs."""
        offsets = {f"offsets{table}": sw.tensor(at) for table, at in enumerate(self.offsets)}
        return Sets(
            tuple(
                {f"ids{table}": sw.tensor(at) for table, at in enumerate(ids)} | offsets
                for ids in self._by_set()
            )
        )

    def joined(self) -> tuple[Sets, Array]:
        """The ids and offsets of all tables end to end, as FBGEMM takes them."""
        ids = tuple(inputs.aligned(np.concatenate(ids), np.int32) for ids in self._by_set())
        lengths = np.concatenate([[0], *map(np.diff, self.offsets)])
        return Sets(ids), inputs.aligned(lengths.cumsum(), np.int32)

    def distinct(self) -> int:
        """How many rows a call must read."""
        return sum(map(inputs.distinct, self.ids))

    def _by_set(self) -> Iterator[tuple[Array, ...]]:
        return zip(*(sets.members for sets in self.ids), strict=True)


def _batches(longest: int, table_rows: list[int]) -> Batches:
    lengths = np.random.default_rng(0).integers(1, longest + 1, (len(table_rows), BAGS))
    offsets = [np.append(0, row.cumsum()) for row in lengths]
    ids = [inputs.ids(SKEWED, rows, at[-1]) for rows, at in zip(table_rows, offsets, strict=True)]
    return Batches(table_rows, ids, offsets)


def _bags(tables: list[sw.Tensor], **feed: sw.Tensor) -> sw.Tensor:
    ids, offsets = ([feed[f"{kind}{n}"] for n in range(len(tables))] for kind in ("ids", "offsets"))
    return sw.multi_embedding_bag(tables, ids, offsets, include_last_offset=True)


def _fbgemm(name: str) -> Any:
    return optional_module(f"fbgemm_gpu.split_table_batched_embeddings_ops_{name}")


def _in_huge_pages(*tensors: Any) -> None:
    """As Strewn's tables are."""
    for tensor in tensors:
        tensor.data = torch.from_numpy(inputs.aligned(tensor.detach().numpy()))


def _training_bags(batches: Batches, optimizer: str) -> Any:
    common, training = _fbgemm("common"), _fbgemm("training")
    place = (common.EmbeddingLocation.HOST, training.ComputeDevice.CPU)
    bags = training.SplitTableBatchedEmbeddingBagsCodegen(
        [(rows, WIDTH, *place) for rows in batches.rows],
        optimizer=training.OptimType[optimizer],
        learning_rate=LEARNING_RATE,
        eps=EPSILON,
        bounds_check_mode=common.BoundsCheckMode.NONE,
        embedding_table_index_type=torch.int32,
        embedding_table_offset_type=torch.int32,
    )
    _in_huge_pages(bags.weights_host, bags.momentum1_host)
    for table, start in zip(bags.split_embedding_weights(), batches.first_weights(), strict=True):
        table.copy_(torch.from_numpy(start))
    return bags


def _inference_bags(batches: Batches) -> Any:
    common, inference = _fbgemm("common"), _fbgemm("inference")
    f32 = inference.SparseType.FP32
    bags = inference.IntNBitTableBatchedEmbeddingBagsCodegen(
        [("", rows, WIDTH, f32, common.EmbeddingLocation.HOST) for rows in batches.rows],
        device="cpu",
        bounds_check_mode=common.BoundsCheckMode.NONE,
        output_dtype=f32,
        weight_lists=[
            (torch.from_numpy(at.view(np.uint8)), None) for at in batches.first_weights()
        ],
    )
    _in_huge_pages(bags.weights_host)
    return bags


def _named(name: str, contestant: Contestant) -> Contestant:
    contestant.name = f"FBGEMM {name}"
    return contestant


def _forward(longest: int) -> Workload:
    batches = _batches(longest, TABLE_ROWS)
    tables = [sw.tensor(start) for start in batches.first_weights()]
    feeds = batches.feeds()
    graph = sw.capture(functools.partial(_bags, tables), feeds.members[0])

    def peers() -> Iterator[Contestant]:
        training = torch.no_grad()(_training_bags(batches, "EXACT_SGD").forward)
        yield _named("training bags", in_torch("", training, *batches.joined()))
        yield _named(
            "inference bags", in_torch("", _inference_bags(batches).forward, *batches.joined())
        )

    ours = Contestant("Strewn", rotating(lambda feed: graph.run(feed)["output"], [feeds]))
    return Workload(ours, peers, 4 * WIDTH * (batches.distinct() + BAGS * len(tables)))


def comparing_updates(
    contestant: Contestant, batches: Batches, read: Callable[[], Sequence[Array]]
) -> Contestant:
    """Makes its outputs the second loss, and the change that two steps bring to some rows."""

    def outputs() -> list[Array]:
        contestant.stage(0)()
        loss = contestant.stage(1)()
        rows = [ids.members[1][:COMPARED_ROWS] for ids in batches.ids]
        changes = zip(read(), batches.first_weights(), rows, strict=True)
        return [loss, *(table[at] - start[at] for table, start, at in changes)]

    contestant.outputs = outputs
    return contestant


def _step_peers(algorithm: str, batches: Batches, gradient: Array) -> Iterator[Contestant]:
    bags = _training_bags(batches, algorithm)

    def train(ids: Any, offsets: Any, incoming: Any) -> Any:
        sums = bags(ids, offsets)
        losses = torch.bmm(sums.detach()[:, None], incoming[..., None]).view(-1)
        sums.backward(incoming)
        return losses

    theirs = _named("training bags", in_torch("", train, *batches.joined(), gradient))
    weights = [table.numpy() for table in bags.split_embedding_weights()]
    yield comparing_updates(theirs, batches, lambda: weights)


def step(
    longest: int, algorithm: str, peers: Peers, table_rows: list[int] = TABLE_ROWS
) -> Workload:
    """Beside `peers(batches, gradient)`.

    The loss is a dot product of the bags with their gradient, which the peers are given outright.
    """
    batches = _batches(longest, table_rows)
    tables = [sw.tensor(start, requires_grad=True) for start in batches.first_weights()]
    # Positive, so that no row's sum is near zero, where rounding would decide an update's sign.
    gradient = inputs.values(BAGS, len(tables) * WIDTH, low=0.5)
    feeds, constant = batches.feeds(), sw.tensor(gradient)
    graph = sw.capture(
        lambda **feed: sw.row_dots(_bags(tables, **feed), constant), feeds.members[0]
    )
    optimizer = getattr(sw.optim, algorithm)(tables, LEARNING_RATE, eps=EPSILON)
    stage = rotating(lambda feed: graph.step(optimizer, feed)["output"], [feeds])
    ours = Contestant("Strewn", stage, wait=wait_for_device())
    return Workload(
        comparing_updates(ours, batches, lambda: [table.numpy() for table in tables]),
        lambda: peers(batches, gradient),
        2 * 4 * WIDTH * batches.distinct() + gradient.nbytes,
    )


def _step_beside(algorithm: str, theirs: str) -> Callable[[int], Workload]:
    peers = functools.partial(_step_peers, theirs)
    return functools.partial(step, algorithm=algorithm, peers=peers)


CASES = [
    Case("many tables", f"{name}, {bag}", contest(build, longest), goal)
    for name, goal, build in (
        ("forward", 1.3, _forward),
        ("Adagrad step", 2, _step_beside("Adagrad", "EXACT_ADAGRAD")),
        ("row-wise Adagrad step", 2, _step_beside("RowwiseAdagrad", "EXACT_ROWWISE_ADAGRAD")),
    )
    for bag, longest in BAG_SIZES.items()
]
