// Every allocation and every file request of a save and of a load fails in turn.
#include "support/files.hpp"

#include <map>

#include "robustness/sweep.hpp"
#include "runtime/model.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

// A model with all that a file of its format can hold.
class Storable {
 public:
  Storable(const std::string& name, int64_t seed)
      : is_graph_(name.ends_with(".onnx")), archive_(context_) {
    context_.set_seed(seed);
    const Model model(context_, STW_F32, 100, 4);
    const Batch batch(context_, 100, 2, 3);
    const KeyMap words(context_, STW_KEYS_STRING);
    words.add(context_, strings(context_, std::array{"cat", "dog"}));
    options_.most_inline_bytes = name.starts_with("external") ? 0 : 1 << 20;
    if (is_graph_) {
      Capture capture(context_);
      capture.input("ids", batch.ids);
      capture.parameter("table", model.parameters[0]);
      capture.output("loss", model.loss(context_, batch));
      graph_.emplace(capture.end()).set_key_map(context_, "words", words);
    }
    archive_.set_tensor(context_, "table", model.parameters[0]);
    if (name.ends_with(".npy")) return;
    archive_.set_tensor(context_, "packed", quantize_rows(context_, model.parameters[0], 4));
    archive_.set_metadata(context_, "note", "longer than a string holds in place");
    words.save(context_, archive_, "words.");
  }

  void save(Attempt& attempt, const std::string& path) const {
    is_graph_ ? attempt.call(stw_graph_save, graph_->get(), path.c_str(), &options_)
              : attempt.call(stw_archive_save, archive_.get(), path.c_str());
  }

  void save(const std::string& path) const {
    Attempt untroubled({}, Trouble::kLasting);
    save(untroubled, path);
  }

 private:
  Context context_;
  bool is_graph_;
  Archive archive_;
  std::optional<Graph> graph_;
  stw_graph_save_options options_{sizeof options_};
};

Bytes attempt_load(Attempt& attempt, const std::string& path, bool mapped) {
  const Context& own = attempt.context;
  if (path.ends_with(".onnx")) {
    const auto graph = attempt.make<Graph>(mapped ? stw_graph_map : stw_graph_load, path.c_str());
    return read_bytes(own, graph.save_bytes(own));
  }
  const auto archive =
      attempt.make<Archive>(mapped ? stw_archive_map : stw_archive_load, path.c_str());
  return read_bytes(own, archive.save_bytes(own));
}

class Saving : public Fixture {
 public:
  Bytes stored() const {
    Attempt untroubled({}, Trouble::kLasting);
    return attempt_load(untroubled, path, false);
  }

  std::map<std::string, std::string> folder_contents() const {
    std::map<std::string, std::string> files;
    for (const std::string& file : folder.names()) files[file] = read_file(folder / file);
    return files;
  }

  void sweep_saves(const Trouble& trouble) const {
    CAPTURE(name);
    fresh.save(path);
    CHECK(!stored().empty());
    const auto after = folder_contents();
    old.save(path);
    const auto before = folder_contents();
    const int64_t runs = sweep(trouble, [&](Attempt& attempt) {
      for (const std::string& file : folder.names()) std::filesystem::remove(folder / file);
      for (const auto& [file, contents] : before) write_file(folder / file, contents);
      attempt.after_failure = [&] {
        if (folder_contents() != before)
          FAIL("the folder changed when request " << attempt.fault.first << " failed");
      };
      fresh.save(attempt, path);
      for (const auto& [file, contents] : after) {
        if (read_file(folder / file) != contents)
          FAIL(file << " is wrong after request " << attempt.fault.first << " failed");
      }
      return Bytes();
    });
    CHECK(runs > 3);
  }

  void sweep_loads(const Trouble& trouble) const {
    CAPTURE(name);
    old.save(path);
    for (const bool mapped : {false, true}) {
      const int64_t runs =
          sweep(trouble, [&](Attempt& attempt) { return attempt_load(attempt, path, mapped); });
      CHECK(runs > 3);
    }
  }

  std::string name =
      GENERATE("model.safetensors", "model.npz", "model.npy", "model.onnx", "external.onnx");
  TemporaryFolder folder;
  std::string path = folder / name;
  Storable old{name, 1}, fresh{name, 2};
};

TEST_CASE_METHOD(Saving, "a save that runs out of memory leaves the folder as it was") {
  sweep_saves(any_lack_of_memory());
}

TEST_CASE_METHOD(Saving, "a save that cannot write leaves the folder as it was") {
  sweep_saves(any_file_trouble());
}

TEST_CASE_METHOD(Saving, "a load that runs out of memory fails cleanly") {
  sweep_loads(any_lack_of_memory());
}

TEST_CASE_METHOD(Saving, "a load that cannot read fails cleanly") {
  sweep_loads(any_file_trouble());
}

TEST_CASE_METHOD(Saving, "a kill at any request of a save leaves the old model or the new") {
  fresh.save(path);
  const Bytes after = stored();
  old.save(path);
  const Bytes before = stored();
  int64_t kept_old = 0;
  for (int64_t first = 0;; ++first) {
    const std::string outcome = outcome_in_child([&] {
      Attempt attempt({Request::kFile, Fault::kKill, 1}, first);
      fresh.save(attempt, path);
      return true;
    });
    if (outcome == "true") break;
    CAPTURE(name, first);
    REQUIRE(outcome == "signal 9");
    REQUIRE((stored() == before || stored() == after));
    kept_old += stored() == before;
    old.save(path);
  }
  CHECK(kept_old >= 5);
  CHECK((stored() == after));
}

TEST_CASE_METHOD(Fixture, "a checkpoint is taken and restored whichever allocation fails") {
  const Model model(context, STW_F32, 30, 4);
  const Optimizer trained = optimizer_for(model.parameters, STW_ADAM, 0.1);
  model.train(context, trained, Batch(context, 30, 4, 3));
  const KeyMap users(context, STW_KEYS_INTEGER);
  users.add(context, i64({7, -7}));
  const int64_t runs = sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    const Context& own = attempt.context;
    const auto archive = attempt.make<Archive>(stw_archive_create);
    attempt.call(stw_optimizer_save_state, trained.get(), archive.get(), "adam.");
    attempt.call(stw_key_map_save, users.get(), archive.get(), "users.");
    const Optimizer blank(own, model.parameters, optimizer_options(STW_ADAM));
    const auto state = [&] {
      const Archive now(own);
      blank.save_state(own, now, "");
      return read_bytes(own, now.save_bytes(own));
    };
    const Bytes untouched = state();
    attempt.after_failure = [&] {
      if (state() != untouched) FAIL("the state changed at request " << attempt.fault.first);
    };
    attempt.make<KeyMap>(stw_key_map_load, archive.get(), "users.");
    attempt.call(stw_optimizer_load_state, blank.get(), archive.get(), "adam.");
    return state();
  });
  CHECK(runs > 20);
}

}  // namespace
}  // namespace strewn::tests
