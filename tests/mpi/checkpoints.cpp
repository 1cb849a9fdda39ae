#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "mpi/world.hpp"
#include "support/failure.hpp"
#include "support/files.hpp"

namespace strewn::tests {
namespace {

namespace fs = std::filesystem;

// All ranks run in one fresh folder.
struct Saving : World {
  Saving() {
    backward(context, add(context, job.embedding(context, shard, ids({0, 1, 9})), bias));
    job.step(context, optimizer, STW_REDUCE_SUM);
    archive.set_tensor(context, "table", shard);
    archive.set_tensor(context, "bias", bias);
    archive.set_metadata(context, "epoch", "3");
    job.save(context, archive, &optimizer, path);
  }

  void on_first_rank(const std::function<void()>& work) const {
    job.broadcast(context, bias, 0);
    if (rank == 0) work();
    job.broadcast(context, bias, 0);
  }

  static std::vector<fs::path> shard_files() {
    return {fs::directory_iterator("model.safetensors.shards"), {}};
  }

  const std::string path = "model.safetensors";
  const Tensor shard = shard_of(random_normal(context, STW_F32, {10, 3}, 0, 1));
  const Tensor bias = parameter(context, full(context, STW_F32, {3}, 1));
  const Optimizer optimizer{context, {bias, shard}, optimizer_options(STW_ADAM)};
  const Archive archive{context};
};

}  // namespace

TEST_CASE_METHOD(Saving, "a checkpoint opens as shards, or whole in one process") {
  const Archive parts = job.load(context, path);
  CHECK(distance(parts.tensor(context, "table"), shard) == 0);
  for (const Archive& whole : {Archive::load(context, path), Archive::map(context, path)}) {
    CHECK(whole.tensor_names() == parts.tensor_names());
    CHECK(whole.metadata("epoch") == "3");
    CHECK(distance(whole.tensor(context, "bias"), bias) == 0);
    const Tensor table = whole.tensor(context, "table");
    CHECK(distance(table, job.embedding(context, shard, range(context, STW_I64, 0, 10, 1))) == 0);
    const std::string moment = "optimizer.0.1.first_moment";
    CHECK(distance(own_rows(whole.tensor(context, moment)), parts.tensor(context, moment)) == 0);
    const Optimizer alone(context, {bias, parameter(context, copy(context, table))},
                          optimizer_options(STW_ADAM));
    CHECK_NOTHROW(alone.load_state(context, whole, "optimizer."));
  }
  CHECK_THAT(REPORT_OF(Archive::load_bytes(context, read_file(path))),
             Catch::Contains("open its path"));
}

TEST_CASE_METHOD(Saving, "a loaded checkpoint is saved again with the rows of all ranks") {
  const Tensor whole = Archive::load(context, path).tensor(context, "table");
  job.save(context, job.load(context, path), nullptr, path);
  CHECK(distance(Archive::load(context, path).tensor(context, "table"), whole) == 0);
}

TEST_CASE_METHOD(Saving, "a save removes the shards of earlier ones, and nothing else") {
  on_first_rank([] { write_file("model.safetensors.shards/notes.txt", "mine"); });
  job.save(context, archive, nullptr, path);
  CHECK(std::ssize(shard_files()) == ranks + 1);
  on_first_rank([] { CHECK(fs::remove("model.safetensors.shards/notes.txt")); });
}

TEST_CASE_METHOD(Saving, "a save follows a link, and its shards get the index's permissions") {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  on_first_rank([&] {
    fs::create_symlink(path, "latest");
    fs::permissions(path, kPrivate);
  });
  fill(context, detach(context, shard), 7);
  archive.set_tensor(context, "table", shard);
  job.save(context, archive, nullptr, "latest");
  for (const std::string& name : {path, std::string("latest")})
    CHECK(distance(job.load(context, name).tensor(context, "table"), shard) == 0);
  CHECK(std::ssize(shard_files()) == ranks);
  for (const fs::path& file : shard_files()) CHECK(fs::status(file).permissions() == kPrivate);
  on_first_rank([] { CHECK(fs::remove("latest")); });
}

TEST_CASE_METHOD(Saving, "a save waits for that of another job") {
  std::jthread other;
  bool untouched = true;
  on_first_rank([&] {
    const int lock = open("model.safetensors.shards/.lock", O_RDWR | O_CREAT, 0600);
    REQUIRE(flock(lock, LOCK_EX) == 0);
    other = std::jthread([&untouched, lock, before = shard_files()] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      untouched = shard_files() == before;
      close(lock);
    });
  });
  job.save(context, archive, nullptr, path);
  other = {};
  CHECK(untouched);
  CHECK(std::ssize(shard_files()) == ranks);
}

TEST_CASE_METHOD(Saving, "a save that fails on one rank leaves the old checkpoint") {
  const Tensor before = copy(context, detach(context, shard));
  fill(context, detach(context, shard), 7);
  archive.set_tensor(context, "table", shard);
  if (rank == last) fs::current_path("model.safetensors.shards");
  CHECK(STATUS_OF(job.save(context, archive, nullptr, ranks > 1 ? path : "absent/" + path)) ==
        STW_ERROR_IO);
  if (rank == last) fs::current_path("..");
  CHECK(distance(job.load(context, path).tensor(context, "table"), before) == 0);
  CHECK(std::ssize(shard_files()) == ranks);
}

TEST_CASE_METHOD(Saving, "a damaged checkpoint is refused with the cause") {
  const auto rewrite = [&](const std::string& file, const char* name, const Tensor& tensor) {
    const Archive changed(context);
    changed.set_tensor(context, name, tensor);
    changed.save(context, file);
  };
  const std::pair<std::function<void()>, const char*> damages[] = {
      {[] { fs::remove(shard_files()[0]); }, "No such file"},
      {[] { fs::resize_file(shard_files()[0], 20); }, "as safetensors"},
      {[&] {
         rewrite(shard_files()[0], "table", ids({1}));
         rewrite(shard_files().back(), "table", full(context, STW_F32, {}, 0));
       },
       "its shards disagree"},
      {[&] {
         std::string index = read_file(path);
         index.at(index.find('1', index.find("strewn.format"))) = '2';
         write_file(path, index);
       },
       "upgrade Strewn"},
      {[&] {
         rewrite(path, "strewn.shard_", ids({1}));
         std::string index = read_file(path);
         index.at(index.find("strewn.shard_") + 12) = 's';
         write_file(path, index);
       },
       "is damaged"},
  };
  for (const auto& [damage, cause] : damages) {
    on_first_rank(damage);
    CHECK_THAT(REPORT_OF(Archive::load(context, path)), Catch::Contains(cause));
    CHECK_THAT(REPORT_OF(job.load(context, path)), Catch::Contains(cause));
    job.save(context, archive, &optimizer, path);
  }
}

}  // namespace strewn::tests
