#include "call.hpp"

#include <climits>
#include <cstdio>
#include <numeric>

#include "contract/random.h"

namespace stw::mpi {
namespace {

// MPI's counts are ints.
constexpr int64_t kMaxAtOnce = 1 << 30;

int narrowed(int64_t count, const char* what) {
  if (count > INT_MAX)
    fail(STW_ERROR_SHAPE, "", "one exchange has ", count, " ", what, ", over MPI's limit of ",
         INT_MAX);
  return static_cast<int>(count);
}

// Where each rank's rows lie in a buffer.
struct Spans {
  Spans() = default;
  explicit Spans(const Counts& counts) {
    for (const int64_t count : counts) {
      starts.push_back(total);
      total = narrowed(total + count, "rows");
      lengths.push_back(total - starts.back());
    }
  }

  std::vector<int> lengths, starts;
  int total = 0;
};

// A contiguous copy of rows to send, room for those to receive, and a row as an MPI type.
class Buffers {
 public:
  Buffers() = default;
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers() {
    if (row != MPI_DATATYPE_NULL) MPI_Type_free(&row);
  }

  void fill(const Context& context, const Tensor& rows, const Counts& received) {
    strewn::Shape shape = rows.shape();
    shape[0] = 1;
    const int64_t width = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
    check(MPI_Type_contiguous(narrowed(width * stw_dtype_size(rows.dtype()), "bytes a row"),
                              MPI_BYTE, &row));
    check(MPI_Type_commit(&row));
    spans = Spans(received);
    shape[0] = spans.total;
    outgoing = strewn::copy(context, rows);
    incoming = strewn::full(context, rows.dtype(), shape, 0);
  }

  Tensor outgoing, incoming;
  Spans spans;
  MPI_Datatype row = MPI_DATATYPE_NULL;
};

// Only for a new tensor that no other code has seen.
char* writable(const Tensor& tensor) {
  return static_cast<char*>(const_cast<void*>(tensor.data()));
}

}  // namespace

Call::Call(Context context, stw_mpi_job& job, const char* function)
    : context(std::move(context)), job(job) {
  job.require_usable();
  expect(function);
}

void Call::together(const std::function<void()>& work) {
  Failure failure;
  try {
    if (context.device() != "cpu")
      fail(STW_ERROR_BACKEND, "context", "the context is on ", context.device(),
           ", not on the CPU");
    work();
  } catch (...) {
    failure = Failure::in_flight();
  }
  // One min finds the first rank that failed, and both the min and the max of the hashes.
  const auto own = static_cast<int64_t>(expected_);
  int64_t least[] = {failure.status == STW_OK ? job.rank_count : job.rank, own, ~own};
  check(MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, job.communicator));
  if (const auto first = static_cast<int>(least[0]); first < job.rank_count) {
    check(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, job.communicator));
    Failure named = failure;
    std::snprintf(named.cause, sizeof named.cause, "on rank %d: %.2000s", first, failure.cause);
    throw Failure(named);
  }
  if (least[1] != ~least[2]) {
    fail(STW_ERROR_ARGUMENT, "",
         "the ranks are in different calls, or their tables, shapes, settings or seeds differ");
  }
}

void Call::expect(int64_t value) {
  expected_ = stw_random_bits(expected_, static_cast<uint64_t>(value));
}

void Call::expect(std::string_view text) {
  for (const char byte : text) expect(byte);
  expect(std::ssize(text));
}

void Call::expect_layout(const Tensor& tensor, int64_t first_axis) {
  expect(tensor.dtype());
  const strewn::Shape shape = tensor.shape();
  for (int64_t axis = first_axis; axis < tensor.ndim(); ++axis) expect(shape[axis]);
}

std::vector<int64_t> Call::gather(std::span<const int64_t> values) const {
  const auto count = static_cast<int>(values.size());
  std::vector<int64_t> all(values.size() * job.rank_count);
  check(MPI_Allgather(values.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T,
                      job.communicator));
  return all;
}

Counts Call::counts_from(const Counts& sent) const {
  Counts received(sent.size());
  check(
      MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, job.communicator));
  return received;
}

Tensor Call::exchange(const Maker& make, const Counts& sent, const Counts& received) {
  Buffers buffers;
  Spans parts;
  together([&] {
    buffers.fill(context, make(), received);
    parts = Spans(sent);
  });
  check(MPI_Alltoallv(buffers.outgoing.data(), parts.lengths.data(), parts.starts.data(),
                      buffers.row, writable(buffers.incoming), buffers.spans.lengths.data(),
                      buffers.spans.starts.data(), buffers.row, job.communicator));
  return buffers.incoming;
}

Tensor Call::gather_rows(const Maker& make, const Counts& counts) {
  Buffers buffers;
  together([&] { buffers.fill(context, make(), counts); });
  check(MPI_Allgatherv(buffers.outgoing.data(), buffers.spans.lengths[job.rank], buffers.row,
                       writable(buffers.incoming), buffers.spans.lengths.data(),
                       buffers.spans.starts.data(), buffers.row, job.communicator));
  return buffers.incoming;
}

Tensor Call::all_reduce(const Maker& make, MPI_Op operation) {
  Tensor data;
  together([&] { expect_layout(data = make()); });
  MPI_Datatype type = data.dtype() == STW_F32   ? MPI_FLOAT
                      : data.dtype() == STW_F64 ? MPI_DOUBLE
                                                : MPI_INT64_T;
  for (int64_t done = 0; done < data.size(); done += kMaxAtOnce) {
    const auto count = static_cast<int>(std::min(data.size() - done, kMaxAtOnce));
    check(MPI_Allreduce(MPI_IN_PLACE, writable(data) + done * stw_dtype_size(data.dtype()), count,
                        type, operation, job.communicator));
  }
  return data;
}

Tensor Call::broadcast(const Maker& make, int root) {
  Tensor data;
  together([&] { expect_layout(data = make()); });
  const int64_t bytes = data.size() * stw_dtype_size(data.dtype());
  for (int64_t done = 0; done < bytes; done += kMaxAtOnce) {
    const auto count = static_cast<int>(std::min(bytes - done, kMaxAtOnce));
    check(MPI_Bcast(writable(data) + done, count, MPI_BYTE, root, job.communicator));
  }
  return data;
}

}  // namespace stw::mpi
