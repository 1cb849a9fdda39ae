#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "runtime/saved_files.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

std::string any_file_name() { return GENERATE("model.safetensors", "model.npz", "model.npy"); }

// Files of this process cannot grow past 1,000 bytes, as on a full disk.
void fill_the_disk() {
  const rlimit most{1000, 1000};
  setrlimit(RLIMIT_FSIZE, &most);
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
}

TEST_CASE_METHOD(Files, "a mapped tensor survives a save over its file") {
  save(full(context, STW_F32, {1000, 1000}, 3));
  const Tensor mapped = saved(Way::kMap);
  save(slice(context, mapped, 0, 0, 1, 1));
  CHECK(text(sum(context, mapped, {})) == "3000000");
  CHECK(text(sum(context, saved(), {})) == "3000");
}

TEST_CASE_METHOD(Files, "a save follows a link, and keeps the file's permissions") {
  using std::filesystem::perms;
  save(table());
  const std::string target = std::exchange(path, folder / "latest");
  std::filesystem::permissions(target, perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink(target, path);
  save(f32({9}));
  CHECK(std::filesystem::is_symlink(path));
  CHECK(std::filesystem::status(target).permissions() == (perms::owner_read | perms::owner_write));
  CHECK(text(saved()) == "[9]");
}

TEST_CASE_METHOD(Files, "a save follows links to a file that is not there yet, but not in a loop") {
  std::filesystem::create_symlink("next", path);
  std::filesystem::create_symlink("last", folder / "next");
  save(f32({9}));
  CHECK(std::filesystem::is_symlink(path));
  path = folder / "last";
  CHECK(text(saved()) == "[9]");

  path = folder / "loop";
  std::filesystem::create_symlink("loop", path);
  CHECK(STATUS_OF(save(table())) == STW_ERROR_IO);
  CHECK(std::filesystem::is_symlink(path));
}

TEST_CASE_METHOD(Files, "a save leaves the old contents under a hard link") {
  save(f32({1}));
  std::filesystem::create_hard_link(path, folder / "backup");
  save(f32({2}));
  path = folder / "backup";
  CHECK(text(saved()) == "[1]");
}

TEST_CASE_METHOD(Files, "a save keeps the file's owner and group") {
  save(table());
  // Only root can give a file away. Others may still have a second group.
  std::vector<gid_t> groups(static_cast<size_t>(getgroups(0, nullptr)));
  REQUIRE(getgroups(static_cast<int>(groups.size()), groups.data()) >= 0);
  const uid_t owner = geteuid() == 0 ? 1234 : geteuid();
  const gid_t group = geteuid() == 0 ? 4321 : groups.empty() ? getegid() : groups.back();
  REQUIRE(chown(path.c_str(), owner, group) == 0);
  REQUIRE(chmod(path.c_str(), 0640) == 0);
  save(f32({9}));
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK(status.st_uid == owner);
  CHECK(status.st_gid == group);
  CHECK((status.st_mode & 0777) == 0640);
}

TEST_CASE_METHOD(Files, "a named pipe is refused without waiting, and is not replaced") {
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK_THAT(REPORT_OF(open(Way::kLoad)), Contains("regular file"));
  CHECK_THAT(REPORT_OF(save(table())), Contains("regular file"));
  CHECK(std::filesystem::is_fifo(path));
}

TEST_CASE_METHOD(Files, "after a full disk the old file is whole, and nothing is left behind") {
  const std::string name = any_file_name();
  path = folder / name;
  save(table());
  CHECK(outcome_in_child([&] {
          std::signal(SIGXFSZ, SIG_IGN);
          fill_the_disk();
          return STATUS_OF(save(full(context, STW_F32, {1000}, 0))) == STW_ERROR_IO;
        }) == "true");
  CHECK(text(saved()) == "[[1,2],[3,4],[5,6],[7,8]]");
  CHECK(folder.names() == std::vector<std::string>{name});
}

TEST_CASE_METHOD(Files, "after a kill in mid-save the old file is whole, and the next save works") {
  path = folder / any_file_name();
  save(table());
  CHECK(outcome_in_child([&] {
          std::signal(SIGXFSZ, [](int) { kill(getpid(), SIGKILL); });
          fill_the_disk();
          save(full(context, STW_F32, {1000}, 0));
          return true;
        }) == "signal 9");
  CHECK(text(saved()) == "[[1,2],[3,4],[5,6],[7,8]]");
  save(f32({9}));
  CHECK(text(saved()) == "[9]");
}

}  // namespace
}  // namespace strewn::tests
