// The MPI module for C++20; see mpi.h.
//
//   const strewn::mpi::Job job(context);
//   job.add_shard(context, shard);
//   strewn::backward(context, job.embedding(context, shard, ids));
#pragma once

#include <strewn/strewn.hpp>

#include "mpi.h"

namespace strewn::mpi {

class Job {
 public:
  explicit Job(const Context& context) {
    context.check(stw_mpi_job_create(context.get(), handle_.output()));
  }
  Job(const Context& context, int64_t communicator) {
    context.check(stw_mpi_job_from_communicator(context.get(), communicator, handle_.output()));
  }

  stw_mpi_job* get() const noexcept { return handle_.get(); }
  int64_t rank() const { return stw_mpi_rank(get()); }
  int64_t rank_count() const { return stw_mpi_rank_count(get()); }
  int64_t shard_rows(int64_t rows) const { return stw_mpi_shard_rows(get(), rows); }

  Tensor all_reduce(const Context& context, const Tensor& data, stw_reduce reduce) const {
    return make(context, stw_mpi_all_reduce, data.get(), reduce);
  }
  Tensor broadcast(const Context& context, const Tensor& data, int64_t root) const {
    return make(context, stw_mpi_broadcast, data.get(), root);
  }

  Tensor random_uniform(const Context& context, stw_dtype dtype, int64_t rows, int64_t width,
                        double low, double high) const {
    return make(context, stw_mpi_random_uniform, dtype, rows, width, low, high);
  }
  Tensor random_normal(const Context& context, stw_dtype dtype, int64_t rows, int64_t width,
                       double mean, double deviation) const {
    return make(context, stw_mpi_random_normal, dtype, rows, width, mean, deviation);
  }
  void add_shard(const Context& context, const Tensor& shard) const {
    context.check(stw_mpi_add_shard(context.get(), get(), shard.get()));
  }

  Tensor embedding(const Context& context, const Tensor& shard, const Tensor& indices,
                   const EmbeddingOptions& options = {}) const {
    const stw_embedding_options fields{sizeof fields, options.padding_index,
                                       options.scale_by_frequency};
    return make(context, stw_mpi_embedding, shard.get(), indices.get(), &fields);
  }
  Tensor embedding_bag(const Context& context, const Tensor& shard, const Tensor& indices,
                       const Tensor& offsets, const Tensor& weights, stw_reduce reduce,
                       const BagOptions& options = {}) const {
    const stw_bag_options fields{sizeof fields, options.padding_index, options.scale_by_frequency,
                                 options.include_last_offset};
    return make(context, stw_mpi_embedding_bag, shard.get(), indices.get(), offsets.get(),
                weights.get(), reduce, &fields);
  }

  void step(const Context& context, const Optimizer& optimizer, stw_reduce reduce) const {
    context.check(stw_mpi_step(context.get(), get(), optimizer.get(), reduce));
  }
  // Gives the error that all ranks then share.
  Error cancel_step(const Context& context, const char* cause = nullptr) const {
    stw_mpi_cancel_step(context.get(), get(), cause);
    return Error(context.get());
  }

  void save(const Context& context, const Archive& archive, const Optimizer* optimizer,
            const std::string& path) const {
    context.check(stw_mpi_save(context.get(), get(), archive.get(),
                               optimizer ? optimizer->get() : nullptr, path.c_str()));
  }
  Archive load(const Context& context, const std::string& path) const {
    stw_archive* out = nullptr;
    context.check(stw_mpi_load(context.get(), get(), path.c_str(), &out));
    return Archive::adopt(out);
  }

 private:
  template <class Function, class... Operands>
  Tensor make(const Context& context, Function* function, Operands... operands) const {
    stw_tensor* out = nullptr;
    context.check(function(context.get(), get(), operands..., &out));
    return Tensor::adopt(out);
  }

  detail::Handle<stw_mpi_job, stw_mpi_job_retain, stw_mpi_job_release> handle_;
};

inline void finalize(const Context& context) { context.check(stw_mpi_finalize(context.get())); }

}  // namespace strewn::mpi
