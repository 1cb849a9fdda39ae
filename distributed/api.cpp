// The C entry points: they check the context and the job, and turn exceptions into statuses.
#include <cstring>

#include "checkpoint.hpp"
#include "contract/services.h"
#include "contract/shards.hpp"
#include "operands.hpp"
#include "step.hpp"
#include "tables.hpp"
#include "threads.hpp"

namespace stw::mpi {
namespace {

bool is_job(const stw_mpi_job* job) { return job && job->tag == stw_mpi_job::kTag; }

template <class Body>
stw_status guarded(stw_context* context, const char* function, const Body& body) {
  // Checks the context's handle, with a call that changes nothing.
  const stw_status status = stw_context_set_seed(context, stw_context_seed(context));
  if (status != STW_OK) return status;
  try {
    body();
    return STW_OK;
  } catch (...) {
    return Failure::in_flight().report(context, function);
  }
}

template <class Body>
stw_status collective(stw_context* context, stw_mpi_job* job, const char* function,
                      const Body& body) {
  return guarded(context, function, [&] {
    if (!is_job(job)) fail(STW_ERROR_ARGUMENT, "job", "job is null, or no job");
    const Permit permit;
    stw_context_retain(context);
    Call call(Context::adopt(context), *job, function);
    body(call);
  });
}

stw_tensor* leak(const Tensor& tensor) {
  stw_tensor_retain(tensor.get());
  return tensor.get();
}

stw_archive* leak(const strewn::Archive& archive) {
  stw_archive_retain(archive.get());
  return archive.get();
}

void require_out(const void* out) {
  if (!out) fail(STW_ERROR_ARGUMENT, "out", "out is null");
}

template <class Object, class Body>
stw_status collective(stw_context* context, stw_mpi_job* job, const char* function, Object** out,
                      const Body& body) {
  if (out) *out = nullptr;
  return collective(context, job, function, [&](Call& call) {
    // Fail inside `together`, so that the other ranks, which are in their first one, fail too.
    if (!out) call.together([&] { require_out(out); });
    *out = leak(body(call));
  });
}

// A failed step leaves no gradient behind for the next one.
stw_status in_step(stw_context* context, stw_status status) {
  if (status != STW_OK) stw_clear_grad(context, nullptr);
  return status;
}

stw_status create(stw_context* context, const char* function, stw_mpi_job** out,
                  const std::function<MPI_Comm()>& host) {
  if (out) *out = nullptr;
  return guarded(context, function, [&] {
    require_out(out);
    *out = new stw_mpi_job(host());
  });
}

// Copies the caller's fields over the defaults, and returns the padding index.
template <class Options>
int64_t read_options(const Options* given, void (*init)(Options*, int64_t), Options& options) {
  init(&options, sizeof options);
  if (given && (given->struct_size < 8 || given->struct_size > options.struct_size)) {
    fail(STW_ERROR_ARGUMENT, "options", "options has struct_size ", given->struct_size,
         ": fill it with its _init function");
  }
  if (given) std::memcpy(&options, given, static_cast<size_t>(given->struct_size));
  options.struct_size = sizeof options;
  return options.padding_index;
}

Tensor all_reduce(Call& call, const stw_tensor* data, stw_reduce reduce) {
  const strewn::NoGrad no_grad(call.context);
  const stw_dtype dtype = stw_tensor_dtype(data);
  const auto own_copy = [&] {
    const Tensor given = required(data, "data");
    if (reduce != STW_REDUCE_SUM && reduce != STW_REDUCE_MEAN && reduce != STW_REDUCE_MIN &&
        reduce != STW_REDUCE_MAX) {
      fail(STW_ERROR_ARGUMENT, "reduce", "reduce is ", reduce, ", not a sum, mean, min or max");
    }
    if (!is_floating(dtype) && (dtype != STW_I64 || reduce == STW_REDUCE_MEAN)) {
      fail(STW_ERROR_DTYPE, "data", "data is ", stw_dtype_name(dtype),
           ", and must be floating-point, or i64 but for a mean");
    }
    call.expect(reduce);
    return strewn::cast(call.context, given, sum_type(dtype));
  };
  Tensor out = call.all_reduce(own_copy, reduce == STW_REDUCE_MIN   ? MPI_MIN
                                         : reduce == STW_REDUCE_MAX ? MPI_MAX
                                                                    : MPI_SUM);
  call.together([&] {
    out = divided(call.context, out, reduce == STW_REDUCE_MEAN ? call.job.rank_count : 1);
    if (out.dtype() != dtype) out = strewn::cast(call.context, out, dtype);
  });
  return out;
}

}  // namespace
}  // namespace stw::mpi

using namespace stw::mpi;

stw_status stw_mpi_job_create(stw_context* context, stw_mpi_job** out) {
  return create(context, "mpi_job_create", out, world);
}

stw_status stw_mpi_job_from_communicator(stw_context* context, int64_t communicator,
                                         stw_mpi_job** out) {
  return create(context, "mpi_job_from_communicator", out,
                [communicator] { return communicator_at(communicator); });
}

void stw_mpi_job_retain(stw_mpi_job* job) {
  if (is_job(job)) ++job->references;
}

void stw_mpi_job_release(stw_mpi_job* job) {
  if (is_job(job) && --job->references == 0) delete job;
}

stw_status stw_mpi_finalize(stw_context* context) {
  return guarded(context, "mpi_finalize", finalize);
}

int64_t stw_mpi_rank(const stw_mpi_job* job) { return is_job(job) ? job->rank : -1; }
int64_t stw_mpi_rank_count(const stw_mpi_job* job) { return is_job(job) ? job->rank_count : 0; }

int64_t stw_mpi_shard_rows(const stw_mpi_job* job, int64_t rows) {
  return is_job(job) && rows >= 0 ? stw::shards::rows_of(job->rank, job->rank_count, rows) : -1;
}

stw_status stw_mpi_all_reduce(stw_context* context, stw_mpi_job* job, const stw_tensor* data,
                              stw_reduce reduce, stw_tensor** out) {
  return collective(context, job, "mpi_all_reduce", out,
                    [&](Call& call) { return all_reduce(call, data, reduce); });
}

stw_status stw_mpi_broadcast(stw_context* context, stw_mpi_job* job, const stw_tensor* data,
                             int64_t root, stw_tensor** out) {
  return collective(context, job, "mpi_broadcast", out, [&](Call& call) {
    const strewn::NoGrad no_grad(call.context);
    const auto own_copy = [&] {
      if (root < 0 || root >= job->rank_count)
        fail(STW_ERROR_ARGUMENT, "root", "root is ", root, ", outside [0, ", job->rank_count, ")");
      call.expect(root);
      return strewn::copy(call.context, required(data, "data"));
    };
    return call.broadcast(own_copy, static_cast<int>(root));
  });
}

stw_status stw_mpi_random_uniform(stw_context* context, stw_mpi_job* job, stw_dtype dtype,
                                  int64_t rows, int64_t width, double low, double high,
                                  stw_tensor** out) {
  return collective(context, job, "mpi_random_uniform", out, [&](Call& call) {
    return random_shard(call,
                        {.dtype = dtype, .distribution = STW_UNIFORM, .first = low, .second = high},
                        rows, width);
  });
}

stw_status stw_mpi_random_normal(stw_context* context, stw_mpi_job* job, stw_dtype dtype,
                                 int64_t rows, int64_t width, double mean, double deviation,
                                 stw_tensor** out) {
  return collective(context, job, "mpi_random_normal", out, [&](Call& call) {
    return random_shard(
        call, {.dtype = dtype, .distribution = STW_NORMAL, .first = mean, .second = deviation},
        rows, width);
  });
}

stw_status stw_mpi_add_shard(stw_context* context, stw_mpi_job* job, stw_tensor* shard) {
  return collective(context, job, "mpi_add_shard", [&](Call& call) { add_shard(call, shard); });
}

stw_status stw_mpi_embedding(stw_context* context, stw_mpi_job* job, const stw_tensor* shard,
                             const stw_tensor* indices, const stw_embedding_options* options,
                             stw_tensor** out) {
  stw_embedding_options fields;
  const auto padding = [&] { return read_options(options, stw_embedding_options_init, fields); };
  return in_step(context, collective(context, job, "mpi_embedding", out, [&](Call& call) {
                   return look_up(
                       call, shard, indices, padding,
                       [&](const Tensor& rows, const Tensor& ids, int64_t local_padding) {
                         return strewn::embedding(call.context, rows, ids,
                                                  {local_padding, fields.scale_by_frequency != 0});
                       });
                 }));
}

stw_status stw_mpi_embedding_bag(stw_context* context, stw_mpi_job* job, const stw_tensor* shard,
                                 const stw_tensor* indices, const stw_tensor* offsets,
                                 const stw_tensor* weights, stw_reduce reduce,
                                 const stw_bag_options* options, stw_tensor** out) {
  stw_bag_options fields;
  const auto padding = [&] { return read_options(options, stw_bag_options_init, fields); };
  return in_step(
      context, collective(context, job, "mpi_embedding_bag", out, [&](Call& call) {
        return look_up(
            call, shard, indices, padding,
            [&](const Tensor& rows, const Tensor& ids, int64_t local_padding) {
              return strewn::embedding_bag(
                  call.context, rows, ids, held(offsets), held(weights), reduce,
                  {local_padding, fields.scale_by_frequency != 0, fields.include_last_offset != 0});
            });
      }));
}

stw_status stw_mpi_step(stw_context* context, stw_mpi_job* job, stw_optimizer* optimizer,
                        stw_reduce reduce) {
  return in_step(context, collective(context, job, "mpi_step",
                                     [&](Call& call) { step(call, optimizer, reduce); }));
}

stw_status stw_mpi_cancel_step(stw_context* context, stw_mpi_job* job, const char* cause) {
  if (!cause && std::string_view(stw_error_function(context)).starts_with("mpi_")) {
    return in_step(context, stw_error_status(context));
  }
  return in_step(context, collective(context, job, "mpi_cancel_step", [&](Call& call) {
                   call.together([&] {
                     if (!cause && stw_error_status(context) != STW_OK)
                       throw strewn::Error(context);
                     fail(STW_ERROR_ARGUMENT, "", cause ? cause : "the step was cancelled");
                   });
                 }));
}

stw_status stw_mpi_save(stw_context* context, stw_mpi_job* job, const stw_archive* archive,
                        const stw_optimizer* optimizer, const char* path) {
  return collective(context, job, "mpi_save",
                    [&](Call& call) { save(call, archive, optimizer, path); });
}

stw_status stw_mpi_load(stw_context* context, stw_mpi_job* job, const char* path,
                        stw_archive** out) {
  return collective(context, job, "mpi_load", out, [&](Call& call) {
    std::optional<strewn::Archive> archive;
    call.together([&] {
      stw_archive* loaded = nullptr;
      call.context.check(stw_module_load_part(context, path, job->rank, job->rank_count, &loaded));
      archive = strewn::Archive::adopt(loaded);
    });
    return *archive;
  });
}
