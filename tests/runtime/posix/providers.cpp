// The modules that run products: which gets which, and how they behave in a host.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

#include "support/fixture.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

bool has_avx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

class Providers : public Fixture {
 public:
  // Those that the build made, so that one that fails to load is no silent loss.
  static std::vector<std::string> built() {
    const char* names = std::getenv("STREWN_TEST_PROVIDERS");
    std::istringstream words(names ? names : "");
    std::vector<std::string> all = {"cpu"};
    for (std::string word; words >> word;) all.push_back(word);
    return all;
  }

  static bool has(const char* name) {
    const Context own;
    return stw_context_set_provider(own.get(), name) == STW_OK;
  }

  static bool multiplies(const Context& own, int64_t m, int64_t n, int64_t k,
                         stw_dtype dtype = STW_F32) {
    const Tensor product = matmul(own, full(own, dtype, {m, k}, 1), full(own, dtype, {k, n}, 1));
    return read<double>(own, product) == Values(m * n, static_cast<double>(k));
  }

  std::string provider_of(int64_t m, int64_t n, int64_t k, stw_dtype dtype = STW_F32) const {
    matmul(context, full(context, dtype, {m, k}, 1), full(context, dtype, {k, n}, 1));
    return context.last_provider();
  }

  void use_each() const {
    for (const std::string& name : built()) {
      context.set_provider(name);
      if (!multiplies(context, 700, 700, 200)) throw std::runtime_error(name + " is wrong");
      softmax(context, full(context, STW_F32, {300, 300}, 1), 1);
    }
  }
};

TEST_CASE_METHOD(Providers, "each provider that was built loads", "[providers]") {
  for (const std::string& name : built()) CHECK_NOTHROW(context.set_provider(name));
  if (const char* library = std::getenv("STREWN_TEST_LOADS")) {
    CHECK(dlopen(library, RTLD_NOW | RTLD_NOLOAD) != nullptr);
  }
}

TEST_CASE_METHOD(Providers, "shapes alone pick the provider of a product", "[providers]") {
  const std::string blas = has("openblas") ? "openblas" : "cpu";
  CHECK(provider_of(256, 256, 256) == (has("onednn") ? "onednn" : blas));
  CHECK(provider_of(256, 256, 256, STW_F64) == blas);
  CHECK(provider_of(256, 256, 256, STW_F16) == "cpu");
  CHECK(provider_of(255, 256, 256) == "cpu");
  CHECK(provider_of(4096, 256, 127) == "cpu");
  CHECK(provider_of(128, 128, 4096) == "cpu");
}

TEST_CASE_METHOD(Providers, "oneDNN without AVX-512 leaves strides that thrash the cache",
                 "[providers]") {
  if (!has("onednn")) return skip("the oneDNN module was not built");
  const std::string next = has("openblas") ? "openblas" : "cpu";
  CHECK(provider_of(256, 512, 256) == (has_avx512() ? "onednn" : next));
  CHECK(provider_of(256, 520, 256) == "onednn");
}

TEST_CASE_METHOD(Providers, "oneDNN runs a softmax and a layer norm only when forced",
                 "[providers]") {
  if (!has("onednn")) return skip("the oneDNN module was not built");
  for (const std::string expected : {"cpu", "onednn"}) {
    softmax(context, table(), 1);
    CHECK(context.last_provider() == expected);
    layer_norm(context, table(), {}, {});
    CHECK(context.last_provider() == expected);
    context.set_provider("onednn");
  }
}

TEST_CASE_METHOD(Providers, "providers start no thread beyond the budget", "[providers][fork]") {
  const int64_t budget = GENERATE(1, 3);
  CHECK(outcome_in_child([&] {
          set_threads(budget);
          use_each();
          return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) ==
                 budget;
        }) == "true");
}

TEST_CASE_METHOD(Providers, "providers leave the host's thread counts alone", "[providers][fork]") {
  const auto [file, prefix] =
      GENERATE(std::array{"libgomp.so.1", "omp_"}, std::array{"libopenblas.so.0", "openblas_"});
  const std::string getter = prefix == std::string("omp_") ? "get_max_threads" : "get_num_threads";
  CHECK(outcome_in_child([&, file = file, prefix = std::string(prefix)] {
          void* library = dlopen(file, RTLD_NOW | RTLD_GLOBAL);
          if (!library) return built().size() == 1;
          reinterpret_cast<void (*)(int)>(dlsym(library, (prefix + "set_num_threads").c_str()))(5);
          use_each();
          return reinterpret_cast<int (*)()>(dlsym(library, (prefix + getter).c_str()))() == 5;
        }) == "true");
}

TEST_CASE_METHOD(Providers, "callers share a provider, through more shapes than it keeps",
                 "[providers]") {
  for (const std::string& name : built()) {
    std::atomic<int> wrong = 0;
    const auto run_through_shapes = [&] {
      const Context own;
      own.set_provider(name);
      for (int64_t i = 0; i < 600; ++i) wrong += !multiplies(own, 1 + i % 20, 1 + i / 20 % 15, 9);
    };
    {
      const std::jthread others[] = {std::jthread(run_through_shapes),
                                     std::jthread(run_through_shapes)};
      run_through_shapes();
    }
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace strewn::tests
