// safetensors files that other programs wrote, from the folder STREWN_TEST_DATA.
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class ForeignFiles : public Fixture {
 public:
  bool present() const {
    if (std::filesystem::exists(folder_)) return true;
    skip("there is no " + folder_.string());
    return false;
  }

  Tensor entry(const char* file, const char* name, bool mapped) const {
    const std::string path = (folder_ / file).string() + ".safetensors";
    return (mapped ? Archive::map : Archive::load)(context, path).tensor(context, name);
  }

 private:
  const char* data_ = std::getenv("STREWN_TEST_DATA");
  std::filesystem::path folder_ =
      std::filesystem::path(data_ != nullptr ? data_ : "../shared/data") / "safetensors";
};

// The totals are those of Python's `struct` over the same bytes.
TEST_CASE_METHOD(ForeignFiles,
                 "files of Model2Vec and candle open with their types, shapes and values") {
  if (!present()) return;
  struct Known {
    const char* file;
    const char* name;
    stw_dtype dtype;
    Shape shape;
    double total;
  };
  for (const Known& known : std::vector<Known>{
           {"model2vec/float32", "embeddings", STW_F32, {29528, 2}, -822.1676422040546},
           {"model2vec/float16", "embeddings", STW_F16, {29528, 2}, -822.1952894330025},
           {"model2vec/int8", "embeddings", STW_I8, {29528, 2}, -2076},
           {"model2vec/vocab-quantized", "weights", STW_F64, {29524}, 26074.78678444096},
           {"model2vec/vocab-quantized", "embeddings", STW_F32, {128, 64}, 4.6645467591588385e-05},
           {"model2vec/vocab-quantized", "mapping", STW_I32, {29524}, 1879325},
           {"candle/jfk-codes", "codes", STW_I64, {1, 2, 828}, 960640},
       }) {
    for (const bool mapped : {false, true}) {
      CAPTURE(known.file, known.name, mapped);
      const Tensor found = entry(known.file, known.name, mapped);
      CHECK(found.dtype() == known.dtype);
      CHECK(found.shape() == known.shape);
      CHECK(item<double>(context, sum(context, cast(context, found, STW_F64), {})) ==
            Approx(known.total).epsilon(1e-9));
    }
  }
}

TEST_CASE_METHOD(ForeignFiles, "a mean bag over a mapped table gives Model2Vec's own embedding") {
  if (!present()) return;
  const Tensor hello_world = i64({1, 2}, {6598, 1094});
  const Values pooled =
      values(embedding_bag(context, entry("model2vec/float32", "embeddings", true), hello_world, {},
                           {}, STW_REDUCE_MEAN));
  const double norm = std::hypot(pooled.at(0), pooled.at(1));
  CHECK(largest_difference({pooled[0] / norm, pooled[1] / norm}, {-0.3934547, -0.9193440}) < 1e-6);
}

}  // namespace
}  // namespace strewn::tests
