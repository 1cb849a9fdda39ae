// What harness/training.py calls. A function that fails prints why, and returns null or -1.
#include "training.hpp"

#include <chrono>
#include <cstdio>

enum class Steps : int64_t { kEager, kCaptured, kHandFused };

STW_API Training* bench_training(const char* model, Steps steps, const Recipe* recipe,
                                 const Array* weights, size_t count, int64_t threads) try {
  auto training = steps == Steps::kHandFused
                      ? hand_fused(model, {weights, count}, *recipe)
                      : in_strewn(model, {weights, count}, *recipe, steps == Steps::kCaptured);
  training->context.check(stw_set_num_threads(training->context.get(), threads));
  return training.release();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return nullptr;
}

// Seconds for an epoch, without the copying of its columns.
STW_API double bench_training_epoch(Training* training, const Array* columns, size_t count,
                                    const int64_t* ends, size_t batches) try {
  const std::vector<strewn::Tensor> tensors = copied(training->context, {columns, count});
  const auto start = std::chrono::steady_clock::now();
  training->epoch(tensors, {ends, batches});
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return -1;
}

STW_API void bench_training_read(const Training* training, const Array* weights, size_t count) {
  training->read_weights({weights, count});
}

STW_API void bench_training_release(Training* training) { delete training; }
