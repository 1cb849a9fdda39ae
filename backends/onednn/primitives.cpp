#include "onednn/primitives.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

#include "contract/affinity.hpp"

static_assert(DNNL_CPU_RUNTIME == DNNL_RUNTIME_OMP || DNNL_CPU_RUNTIME == DNNL_RUNTIME_SEQ,
              "only oneDNN's OpenMP and sequential builds can be kept to one thread");

namespace stw::onednn {
namespace {

using Layout = dnnl::memory::desc;

// Enough for the tiles of a few dozen layers on many threads.
constexpr size_t kMaxIdle = 256;

// Sets OpenMP's thread count to 1 for a scope. The count is per thread, so no other thread sees
// this. With one thread oneDNN never enters OpenMP's pool, which a forked child could not use.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

// It is never destroyed, since a thread may still be using it at exit.
const dnnl::engine& engine() {
  static const auto* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

Layout matrix(stw_dtype dtype, int64_t rows, int64_t columns, std::array<int64_t, 2> strides) {
  using Type = dnnl::memory::data_type;
  const Type type = dtype == STW_BF16  ? Type::bf16
                    : dtype == STW_U8  ? Type::u8
                    : dtype == STW_I8  ? Type::s8
                    : dtype == STW_I32 ? Type::s32
                                       : Type::f32;
  return {{rows, columns}, type, {strides[0], strides[1]}};
}

dnnl::primitive_attr attributes_of(const PrimitiveKey& key) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (key.activation == STW_ACTIVATION_NONE) return attributes;
  using dnnl::algorithm;
  constexpr algorithm kFromSigmoid[] = {algorithm::eltwise_logistic, algorithm::eltwise_tanh,
                                        algorithm::eltwise_gelu_erf};
  const algorithm function = kFromSigmoid[key.activation - STW_ACTIVATION_SIGMOID];
  dnnl::post_ops afterwards;
#if DNNL_VERSION_MAJOR >= 3
  afterwards.append_eltwise(function, 0, 0);
#else
  afterwards.append_eltwise(1, function, 0, 0);
#endif
  attributes.set_post_ops(afterwards);
  return attributes;
}

dnnl::primitive_desc describe(const PrimitiveKey& key) {
  const dnnl::primitive_attr attributes = attributes_of(key);
  const bool of_bytes = key.dtype == STW_U8;
  const Layout out =
      matrix(of_bytes ? stw_dtype{STW_I32} : key.dtype, key.m, key.n, {key.out_stride, 1});
  const auto describe_matmul = [&](auto make) {
    return make(matrix(key.dtype, key.m, key.k, key.a_strides),
                matrix(of_bytes ? stw_dtype{STW_I8} : key.dtype, key.k, key.n, key.b_strides),
                key.biased ? matrix(key.dtype, 1, key.n, {key.n, 1}) : Layout(), out);
  };
  const auto inference = dnnl::prop_kind::forward_inference;
  const auto epsilon = static_cast<float>(key.epsilon);
  const auto plain = dnnl::normalization_flags::none;
  const auto algorithm = dnnl::algorithm::softmax_accurate;
  using Matmul = dnnl::matmul::primitive_desc;
  using Norm = dnnl::layer_normalization_forward::primitive_desc;
#if DNNL_VERSION_MAJOR >= 3
  if (key.kind == PrimitiveKey::kMatmul) {
    return describe_matmul(
        [&](const auto&... layouts) { return Matmul(engine(), layouts..., attributes); });
  }
  if (key.kind == PrimitiveKey::kLayerNorm) {
    return Norm(engine(), inference, out, out, epsilon, plain, attributes);
  }
  return dnnl::softmax_forward::primitive_desc(engine(), inference, algorithm, out, out, 1,
                                               attributes);
#else
  if (key.kind == PrimitiveKey::kMatmul) {
    return describe_matmul(
        [&](const auto&... layouts) { return Matmul({layouts...}, attributes, engine()); });
  }
  if (key.kind == PrimitiveKey::kLayerNorm) {
    return Norm({inference, out, epsilon, plain}, attributes, engine());
  }
  return dnnl::softmax_v2_forward::primitive_desc({inference, algorithm, out, out, 1}, attributes,
                                                  engine());
#endif
}

// A primitive with its stream and memory objects. Only one call may use it at a time.
class Runner {
 public:
  explicit Runner(const PrimitiveKey& key) : key(key), stream_(engine()) {
    const dnnl::primitive_desc description = describe(key);
    primitive_ = dnnl::primitive(description);
    scratch_bytes_ = static_cast<int64_t>(description.scratchpad_desc().get_size());
    for (const int name : kNames) {
      const Layout layout = description.query_md(dnnl::query::exec_arg_md, name);
      if (layout.get_size() > 0) arguments_.emplace(name, dnnl::memory(layout, engine(), nullptr));
    }
  }

  void run(const Operands& operands) {
    stw_block scratch{};
    if (scratch_bytes_ > 0 && host->allocate(scratch_bytes_, &scratch) != STW_OK)
      throw std::bad_alloc();
    const std::unique_ptr<const stw_block, decltype(host->release)> owner(
        scratch.data ? &scratch : nullptr, host->release);
    const void* places[] = {operands.data, operands.weights, operands.bias, operands.out,
                            scratch.data};
    for (auto& [name, memory] : arguments_) {
      memory.set_data_handle(const_cast<void*>(places[std::ranges::find(kNames, name) - kNames]));
    }
    primitive_.execute(stream_, arguments_);
    stream_.wait();
  }

  const PrimitiveKey key;

 private:
  static constexpr int kNames[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST,
                                   DNNL_ARG_SCRATCHPAD};

  dnnl::stream stream_;
  dnnl::primitive primitive_;
  int64_t scratch_bytes_ = 0;
  std::unordered_map<int, dnnl::memory> arguments_;
};

// Guards the idle list. Primitives are also created and destroyed under it, so that a fork never
// finds oneDNN's own locks held.
std::mutex mutex;

// The most recently used come first. It is never destroyed.
std::list<Runner>& idle() {
  static auto* const runners = new std::list<Runner>;
  return *runners;
}

// Takes a runner from the idle list, or makes one, and returns it at the end of the scope.
class RunnerLease {
 public:
  explicit RunnerLease(const PrimitiveKey& key) {
    const std::lock_guard guard(mutex);
    const auto found = std::ranges::find(idle(), key, &Runner::key);
    if (found == idle().end()) {
      taken_.emplace_back(key);
    } else {
      taken_.splice(taken_.begin(), idle(), found);
    }
  }
  RunnerLease(const RunnerLease&) = delete;
  RunnerLease& operator=(const RunnerLease&) = delete;
  ~RunnerLease() {
    const std::lock_guard guard(mutex);
    idle().splice(idle().begin(), taken_);
    if (idle().size() > kMaxIdle) idle().pop_back();
  }

  Runner* operator->() { return &taken_.front(); }

 private:
  std::list<Runner> taken_;
};

}  // namespace

bool run(const PrimitiveKey& key, const Operands& operands) {
  std::optional<AffinityGuard> guard;
  if (openmp_binds_threads()) guard.emplace();
  const OneThread one_thread;
  try {
    RunnerLease(key)->run(operands);
    return true;
  } catch (const dnnl::error&) {
    return false;
  }
}

bool reaches_own_library() {
  Dl_info file{};
  dladdr(&host, &file);
  void* module = dlopen(file.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  if (!module) return true;  // it is part of the program, whose own link decided
  const void* own = dlsym(module, "dnnl_engine_create");
  dlclose(module);
  return !own || own == reinterpret_cast<const void*>(&dnnl_engine_create);
}

bool has_instructions(dnnl::cpu_isa set) {
  const auto wanted = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

void guard_against_fork() {
  const auto unlock = [] { mutex.unlock(); };
  pthread_atfork([] { mutex.lock(); }, unlock, unlock);
}

}  // namespace stw::onednn
