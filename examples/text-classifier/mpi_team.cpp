// Each rank takes a share of every batch and holds a share of the table's rows.
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <strewn/mpi.hpp>

#include "team.hpp"

namespace classifier {
namespace {

class MpiTeam final : public Team {
 public:
  MpiTeam(const Context& context, std::string checkpoint, std::string recipe)
      : job_(context), checkpoint_(std::move(checkpoint)), recipe_(std::move(recipe)) {
    // Every rank would print the same lines.
    if (job_.rank() > 0 && !std::freopen("/dev/null", "w", stdout))
      throw std::runtime_error("cannot open /dev/null");
  }

  int64_t rank() const override { return job_.rank(); }
  int64_t size() const override { return job_.rank_count(); }

  Tensor new_table(const Context& context, int64_t rows, int64_t width, double bound) override {
    Tensor shard = job_.random_uniform(context, STW_F32, rows, width, -bound, bound);
    job_.add_shard(context, shard);
    return shard;
  }

  Tensor means(const Context& context, const Tensor& table, const Tensor& ids,
               const Tensor& offsets) override {
    return job_.embedding_bag(context, table, ids, offsets, {}, STW_REDUCE_MEAN,
                              {.include_last_offset = true});
  }

  // Eager, since a graph cannot hold the exchanges between ranks.
  Step make_step(const Context& context, const strewn::Optimizer& optimizer,
                 const Loss& loss_of) override {
    return [=, this](const Tensor& ids, const Tensor& offsets, const Tensor& labels, double share) {
      const Tensor loss = loss_of(ids, offsets, labels);
      strewn::backward(context, loss, strewn::full(context, STW_F32, {}, share));
      job_.step(context, optimizer, STW_REDUCE_SUM);
      return strewn::detach(context, loss);
    };
  }

  int64_t resume(const Context& context, const std::vector<Tensor>& parameters,
                 const strewn::Optimizer& optimizer) override {
    if (!std::filesystem::exists(checkpoint_)) return 0;
    const strewn::Archive archive = job_.load(context, checkpoint_);
    if (archive.metadata("recipe") != recipe_) {
      throw std::runtime_error(
          checkpoint_ + " is from a run with other texts or settings: delete it to start afresh");
    }
    const strewn::NoGrad no_grad(context);
    for (size_t i = 0; i < parameters.size(); ++i) {
      strewn::copy_into(context, archive.tensor(context, std::to_string(i)), parameters[i]);
    }
    optimizer.load_state(context, archive, "optimizer.");
    context.set_seed(strewn::item<int64_t>(context, archive.tensor(context, "seed")));
    const auto epoch = strewn::item<int64_t>(context, archive.tensor(context, "epoch"));
    std::printf("resuming after epoch %" PRId64 "\n", epoch);
    return epoch;
  }

  void end_epoch(const Context& context, const std::vector<Tensor>& parameters,
                 const strewn::Optimizer& optimizer, int64_t epoch) override {
    const strewn::Archive archive(context);
    for (size_t i = 0; i < parameters.size(); ++i)
      archive.set_tensor(context, std::to_string(i), parameters[i]);
    archive.set_tensor(context, "seed", strewn::tensor(context, {}, std::array{context.seed()}));
    archive.set_tensor(context, "epoch", strewn::tensor(context, {}, std::array{epoch}));
    archive.set_metadata(context, "recipe", recipe_);
    job_.save(context, archive, &optimizer, checkpoint_);
  }

  void save(const Context& context, const strewn::Archive& archive,
            const std::string& path) override {
    job_.save(context, archive, nullptr, path);
  }

  void finish(const Context& context) override {
    if (rank() == 0) {
      std::filesystem::remove(checkpoint_);
      std::filesystem::remove_all(checkpoint_ + ".shards");
    }
    strewn::mpi::finalize(context);
  }

 private:
  strewn::mpi::Job job_;
  std::string checkpoint_, recipe_;
};

}  // namespace

std::unique_ptr<Team> mpi_team(const strewn::Context& context, const std::string& checkpoint,
                               const std::string& recipe) {
  return std::make_unique<MpiTeam>(context, checkpoint, recipe);
}

}  // namespace classifier
