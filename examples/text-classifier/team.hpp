// The processes that train one model. This class is a process on its own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <strewn/strewn.hpp>
#include <string>
#include <vector>

namespace classifier {

class Team {
 public:
  using Context = strewn::Context;
  using Tensor = strewn::Tensor;
  // The mean loss of this process's part of a batch, from its ids, offsets and labels.
  using Loss = std::function<Tensor(const Tensor&, const Tensor&, const Tensor&)>;
  // Trains on them, and gives that loss. The last argument is the part's share of the batch.
  using Step = std::function<Tensor(const Tensor&, const Tensor&, const Tensor&, double)>;

  virtual ~Team() = default;

  virtual int64_t rank() const { return 0; }
  virtual int64_t size() const { return 1; }

  virtual Tensor new_table(const Context& context, int64_t rows, int64_t width, double bound) {
    return strewn::random_uniform(context, STW_F32, {rows, width}, -bound, bound);
  }

  virtual Tensor means(const Context& context, const Tensor& table, const Tensor& ids,
                       const Tensor& offsets) {
    return strewn::embedding_bag(context, table, ids, offsets, {}, STW_REDUCE_MEAN,
                                 {.include_last_offset = true});
  }

  virtual Step make_step(const Context& context, const strewn::Optimizer& optimizer,
                         const Loss& loss_of) {
    return [step = strewn::TrainingStep(context, optimizer, loss_of)](
               const Tensor& ids, const Tensor& offsets, const Tensor& labels, double) mutable {
      return step(ids, offsets, labels);
    };
  }

  // Gives the number of epochs that an earlier run finished.
  virtual int64_t resume(const Context& /*context*/, const std::vector<Tensor>& /*parameters*/,
                         const strewn::Optimizer& /*optimizer*/) {
    return 0;
  }
  virtual void end_epoch(const Context& /*context*/, const std::vector<Tensor>& /*parameters*/,
                         const strewn::Optimizer& /*optimizer*/, int64_t /*epoch*/) {}

  virtual void save(const Context& context, const strewn::Archive& archive,
                    const std::string& path) {
    archive.save(context, path);
  }
  virtual void finish(const Context& /*context*/) {}
};

// The ranks of `mpirun`, which keep a checkpoint of each epoch until they finish.
std::unique_ptr<Team> mpi_team(const strewn::Context& context, const std::string& checkpoint,
                               const std::string& recipe);

}  // namespace classifier
