// A fixture that saves a tensor in a fresh folder, and opens it in each way.
#pragma once

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {

enum class Way : uint8_t { kLoad, kMap, kBytes };

class Files : public Fixture {
 public:
  Archive open(Way way) const {
    if (way == Way::kBytes) return Archive::load_bytes(context, read_file(path));
    return way == Way::kLoad ? Archive::load(context, path) : Archive::map(context, path);
  }

  void save(const Tensor& only) const {
    const Archive archive(context);
    archive.set_tensor(context, "table", only);
    archive.save(context, path);
  }

  Tensor saved(Way way = Way::kLoad) const {
    const Archive archive = open(way);
    return archive.tensor(context, archive.tensor_names().at(0));
  }

  TemporaryFolder folder;
  std::string path = folder / "model.safetensors";
};

inline Way any_way() { return GENERATE(Way::kLoad, Way::kMap, Way::kBytes); }

}  // namespace strewn::tests
