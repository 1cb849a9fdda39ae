// Times one product in turns: through Strewn by its default rule and by each provider, and in
// OpenBLAS and oneDNN called directly, on their own threads. Prints a name and seconds on each
// line.
//
//   products M N K f32|f64|bf16 nn|nt|tn ROUNDS
#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <dnnl.hpp>
#include <functional>
#include <strewn/strewn.hpp>
#include <thread>

namespace {

using strewn::Context, strewn::Tensor;
using Clock = std::chrono::steady_clock;

struct Contestant {
  std::string name;
  std::function<Tensor()> call;
  std::vector<double> samples{};

  // It starts once the workers of the last turn sleep, and its first third is a warm-up.
  void take_turn() {
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
    std::vector<double> times;
    for (const auto first = Clock::now();
         times.size() < 3 || Clock::now() - first < std::chrono::milliseconds(15);) {
      const auto start = Clock::now();
      call();
      times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    samples.insert(samples.end(), times.begin() + std::ssize(times) / 3, times.end());
  }
};

template <class T>
T* elements(const Tensor& tensor) {
  return static_cast<T*>(const_cast<void*>(tensor.data()));
}

Tensor by_openblas(const Tensor& a, const Tensor& b, const Tensor& out) {
  const auto form = [](const Tensor& x) { return x.strides()[1] == 1 ? CblasNoTrans : CblasTrans; };
  const auto stride = [](const Tensor& x) {
    return static_cast<int>(std::ranges::max(x.strides()));
  };
  cblas_sgemm(CblasRowMajor, form(a), form(b), static_cast<int>(a.shape()[0]),
              static_cast<int>(b.shape()[1]), static_cast<int>(a.shape()[1]), 1, elements<float>(a),
              stride(a), elements<float>(b), stride(b), 0, elements<float>(out), stride(out));
  return out;
}

// The primitive is made beforehand.
std::function<Tensor()> by_onednn(const Tensor& a, const Tensor& b, const Tensor& out) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto memory = [&](const Tensor& x) {
    return dnnl::memory({x.shape(), dnnl::memory::data_type::f32, x.strides()}, engine,
                        elements<void>(x));
  };
  const std::unordered_map<int, dnnl::memory> operands = {
      {DNNL_ARG_SRC, memory(a)}, {DNNL_ARG_WEIGHTS, memory(b)}, {DNNL_ARG_DST, memory(out)}};
  const auto layout = [&](int name) { return operands.at(name).get_desc(); };
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul product(
      {engine, layout(DNNL_ARG_SRC), layout(DNNL_ARG_WEIGHTS), layout(DNNL_ARG_DST)});
#else
  const dnnl::matmul product(
      {{layout(DNNL_ARG_SRC), layout(DNNL_ARG_WEIGHTS), layout(DNNL_ARG_DST)}, engine});
#endif
  return [=, stream = dnnl::stream(engine)]() mutable {
    product.execute(stream, operands);
    stream.wait();
    return out;
  };
}

std::vector<Contestant> contestants_for(const Context& context, const Tensor& a, const Tensor& b) {
  const auto by = [=](const char* provider) {
    return [=] {
      context.set_provider(provider);
      return strewn::matmul(context, a, b);
    };
  };
  const auto blank = [&] {
    return strewn::full(context, a.dtype(), {a.shape()[0], b.shape()[1]}, 0);
  };
  by(nullptr)();
  std::vector<Contestant> all = {{"default " + context.last_provider(), by(nullptr)}};
  for (int64_t i = 0; const char* provider = stw_backend_name(i); ++i) {
    by(provider)();
    if (context.last_provider() == provider) all.push_back({provider, by(provider)});
  }
  if (a.dtype() == STW_F32) {
    all.push_back({"OpenBLAS directly", [=, out = blank()] { return by_openblas(a, b, out); }});
    all.push_back({"oneDNN directly", by_onednn(a, b, blank())});
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const stw_dtype dtype = words.at(4) == "f32" ? STW_F32 : words[4] == "f64" ? STW_F64 : STW_BF16;
  const Context context;
  const auto operand = [&](int64_t rows, int64_t columns, char form) {
    if (form == 'n') return strewn::random_uniform(context, dtype, {rows, columns}, -1, 1);
    return strewn::transpose(context,
                             strewn::random_uniform(context, dtype, {columns, rows}, -1, 1), {});
  };
  const int64_t depth = std::stol(words[3]);
  const Tensor a = operand(std::stol(words[1]), depth, words.at(5).at(0));
  const Tensor b = operand(depth, std::stol(words[2]), words[5].at(1));
  omp_set_num_threads(static_cast<int>(stw_num_threads()));
  openblas_set_num_threads(static_cast<int>(stw_num_threads()));

  std::vector<Contestant> contestants = contestants_for(context, a, b);
  const Tensor expected = contestants[0].call();
  for (const Contestant& contestant : contestants) {
    const Tensor errors =
        strewn::abs(context, strewn::subtract(context, contestant.call(), expected));
    const double allowed = std::sqrt(depth) * (dtype == STW_BF16 ? 2e-2 : 1e-4);
    if (!(strewn::item<double>(context, strewn::max(context, errors, {})) <= allowed)) {
      throw std::runtime_error(contestant.name + " gives another product");
    }
  }
  for (int round = std::stoi(words.at(6)); round > 0; --round) {
    for (Contestant& contestant : contestants) contestant.take_turn();
  }
  for (auto& [name, call, samples] : contestants) {
    std::ranges::sort(samples);
    std::printf("%s\t%g\n", name.c_str(), samples[samples.size() / 2]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
