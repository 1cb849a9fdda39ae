#include "core/system/posix/cpu_quota.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

namespace stw::system {
namespace {

using Path = std::filesystem::path;

constexpr int64_t kNoQuota = INT64_MAX;

// A mount of the cgroup hierarchy: `folder` shows the group `root`, which in a container is not
// "/".
struct GroupMount {
  Path root;
  Path folder;
};

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

// The kernel writes a space in a mount's path as \040.
std::string unescaped(std::string text) {
  for (size_t at = 0; (at = text.find('\\', at)) != std::string::npos; ++at) {
    text.replace(at, 4, 1, static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), {}, 8)));
  }
  return text;
}

// Lines read "id parent device root folder ... - type source options".
std::vector<GroupMount> mounts_of(const std::string& controllers) {
  std::vector<GroupMount> mounts;
  std::ifstream lines("/proc/self/mountinfo");
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string word, root, folder, type, options;
    words >> word >> word >> word >> root >> folder;
    while (words >> word && word != "-") {
    }
    words >> type >> word >> options;
    if (controllers.empty() ? type == "cgroup2" : type == "cgroup" && lists_cpu(options)) {
      mounts.push_back({unescaped(root), unescaped(folder)});
    }
  }
  return mounts;
}

std::vector<GroupMount> customary_mounts(const std::string& controllers) {
  const Path top = "/sys/fs/cgroup";
  if (controllers.empty()) return {{"/", top}};
  return {{"/", top / controllers},
          {"/", top / "cpu"},
          {"/", top / "cpu,cpuacct"},
          {"/", top / "cpuacct,cpu"}};
}

int64_t own_quota(const Path& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kNoQuota;
}

// A quota on any group above this one binds it too.
int64_t tightest_quota(const Path& group, const std::vector<GroupMount>& mounts) {
  int64_t cores = kNoQuota;
  for (const auto& [root, folder] : mounts) {
    Path below = group.lexically_relative(root);
    if (below.empty() || *below.begin() == "..") continue;
    for (;; below = below.parent_path()) {
      cores = std::min(cores, own_quota(below == "." ? folder : folder / below));
      if (below.empty()) break;
    }
  }
  return cores;
}

}  // namespace

// Lines read "id:controllers:group", and version 2 names no controllers.
int64_t quota_cores() {
  int64_t cores = kNoQuota;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    if (!controllers.empty() && !lists_cpu(controllers)) continue;
    int64_t quota = tightest_quota(group, mounts_of(controllers));
    // A container may be shown its host's mounts, or none.
    if (quota == kNoQuota) quota = tightest_quota(group, customary_mounts(controllers));
    cores = std::min(cores, quota);
  }
  return cores;
}

}  // namespace stw::system
