#include "io/leftovers.hpp"

namespace stw::io {

StoredTensor::StoredTensor(const Archive& archive, const std::string& name)
    : tensor(archive.tensor(name).stored()) {
  if (!archive.leftovers) return;
  const auto found = archive.leftovers->widened.find(name);
  if (found == archive.leftovers->widened.end()) return;
  if (Tensor bits = narrow(tensor, found->second)) {
    tensor = std::move(bits);
    type = found->second;
  }
}

std::map<std::string, const OpaqueMember*> opaque_members(const Archive& archive,
                                                          stw_archive_format format) {
  std::map<std::string, const OpaqueMember*> members;
  for (const auto& [name, cause] : archive.unreadable.entries()) {
    if (archive.tensors.find(name)) continue;
    const bool is_whole = archive.leftovers && archive.leftovers->members.contains(name);
    if (!is_whole || format != archive.format) {
      fail(STW_ERROR_ARGUMENT, "archive", "the member \"", name,
           "\" could not be read, and this save would lose it; ",
           is_whole ? "save in the format that it came from, or " : "",
           "put the tensors in a new archive");
    }
    members[name] = &archive.leftovers->members.at(name);
  }
  return members;
}

}  // namespace stw::io
