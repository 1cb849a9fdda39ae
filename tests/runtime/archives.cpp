#include "runtime/saved_files.hpp"
#include "support/draw.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Files,
                 "unaligned data and empty tensors open by path, by mapping and from bytes") {
  std::string header = R"({"__metadata__":{"note":"hello"},)"
                       R"("a":{"dtype":"F32","shape":[0,3],"data_offsets":[0,0]},)"
                       R"("b":{"dtype":"F32","shape":[0,3],"data_offsets":[0,0]},)"
                       R"("pair":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},)"
                       R"("one":{"dtype":"F32","shape":[],"data_offsets":[8,12]}})";
  while (header.size() % 4 != 1) header += ' ';
  write_file(path, safetensors(header, encode(STW_F32, {1.5, 2.5, 7})));
  const Archive archive = open(any_way());
  CHECK(archive.tensor_names() == std::vector<std::string>{"a", "b", "one", "pair"});
  CHECK(text(archive.tensor(context, "pair")) == "[1.5,2.5]");
  CHECK(text(archive.tensor(context, "one")) == "7");
  CHECK(archive.tensor(context, "a").shape() == Shape{0, 3});
  CHECK(archive.tensor(context, "b").shape() == Shape{0, 3});
  CHECK(archive.metadata("note") == "hello");
}

TEST_CASE_METHOD(Files, "a file has its format's version, and a later one asks for an upgrade") {
  const std::string name = GENERATE("model.safetensors", "model.npz", "model.onnx");
  path = folder / name;
  const bool is_graph = name.ends_with(".onnx");
  if (is_graph) {
    Capture capture(context);
    capture.output("table", table());
    capture.end().save(context, path);
  } else {
    save(table());
  }
  std::string contents = read_file(path);
  const size_t key = contents.find("strewn.format");
  REQUIRE(key != std::string::npos);
  contents[contents.find('1', key)] = '2';
  write_file(path, contents);
  CHECK_THAT(is_graph ? REPORT_OF(Graph::load(context, path)) : REPORT_OF(open(Way::kLoad)),
             Contains("format error") && Contains("upgrade Strewn"));
}

TEST_CASE_METHOD(Files,
                 "spaces, any order of fields, unknown fields and null metadata are accepted") {
  const std::string header = R"({ "__metadata__": null, "table": {
      "data_offsets": [0, 2], "extra": {"shape": [9]}, "shape": [2], "dtype": "U8" } }  )";
  write_file(path, safetensors(header, {3, 4}));
  CHECK(text(saved()) == "[3,4]");
}

TEST_CASE_METHOD(Files, "every type, shape and layout comes back bit for bit") {
  Draw draw(1);
  const Archive archive(context);
  for (const stw_dtype dtype : kAllTypes) {
    for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{3}, Shape{2, 3, 5}}) {
      archive.set_tensor(context, stw_dtype_name(dtype) + shape_text(shape),
                         transpose(context, upload(context, draw.extremes(dtype, shape)), {}));
    }
  }
  archive.save(context, path);
  const Bytes image = bytes(archive.save_bytes(context));
  CHECK((read_file(path) == std::string(image.begin(), image.end())));
  const Archive opened = open(any_way());
  REQUIRE(opened.tensor_names() == archive.tensor_names());
  for (const std::string& name : archive.tensor_names()) {
    const Tensor before = archive.tensor(context, name);
    const Tensor after = opened.tensor(context, name);
    CHECK(after.dtype() == before.dtype());
    CHECK(after.shape() == before.shape());
    CHECK(bytes(after) == bytes(before));
  }
}

TEST_CASE_METHOD(Files, "names and metadata stay text, whatever they hold") {
  const std::string odd = GENERATE("", "a\"b\\c\n\t\x01", "表/é 😀", R"(":{"dtype":"U8"},")");
  const Archive archive(context);
  archive.set_tensor(context, odd, table());
  archive.set_metadata(context, odd, "replaced");
  archive.set_metadata(context, odd, odd);
  archive.save(context, path);
  const Archive opened = open(Way::kLoad);
  CHECK(opened.tensor_names() == std::vector{odd});
  CHECK(opened.metadata_keys() == std::vector{odd});
  CHECK(opened.metadata(odd) == odd);
}

TEST_CASE_METHOD(Files, "what a file cannot hold is refused") {
  const auto saving = [&](const std::string& name, const std::string& key) {
    const Archive archive(context);
    archive.set_tensor(context, name, table());
    archive.set_metadata(context, key, "value");
    archive.save(context, path);
  };
  CHECK_THAT(REPORT_OF(saving("__metadata__", "key")), Contains("__metadata__"));
  CHECK_THAT(REPORT_OF(saving("name", "strewn.bits")), Contains("reserved"));
  CHECK_THAT(REPORT_OF(saving("caf\xe9", "key")), Contains("UTF-8"));
  CHECK_THAT(REPORT_OF(saving("name", "caf\xe9")), Contains("UTF-8"));
  CHECK(folder.names().empty());
}

TEST_CASE_METHOD(Files, "a missing entry, file or folder is named") {
  save(table());
  const Failure entry = FAILURE_OF(open(Way::kLoad).tensor(context, "tabel"));
  CHECK(entry.status == STW_ERROR_NOT_FOUND);
  CHECK_THAT(entry.message, Contains("tabel"));
  CHECK_FALSE(open(Way::kLoad).metadata("nothing").has_value());

  path = folder / "nowhere/model.safetensors";
  for (const Failure& failure :
       {FAILURE_OF(open(Way::kLoad)), FAILURE_OF(open(Way::kMap)), FAILURE_OF(save(table()))}) {
    CHECK(failure.status == STW_ERROR_IO);
    CHECK_THAT(failure.message, Contains(path) && Contains("No such file"));
  }
  path = folder / "inner";
  std::filesystem::create_directory(path);
  for (const Failure& failure :
       {FAILURE_OF(open(Way::kLoad)), FAILURE_OF(open(Way::kMap)), FAILURE_OF(save(table()))}) {
    CHECK(failure.status == STW_ERROR_IO);
    CHECK_THAT(failure.message, Contains(path));
  }
  CHECK(folder.names() == std::vector<std::string>{"inner", "model.safetensors"});
}

TEST_CASE_METHOD(Files, "a quantised table keeps its bits and width in a file") {
  save(quantize_rows(context, f32({1, 3}, {1, 2, 16}), 4));
  const Tensor packed = saved(any_way());
  CHECK(packed.quantized_bits() == 4);
  CHECK(text(embedding(context, packed, i64({0}))) == "[[1,2,16]]");
}

TEST_CASE_METHOD(Files, "bytes come in the format that is asked for") {
  const Archive archive(context);
  archive.set_tensor(context, "table", table());
  CHECK(archive.source_format() == 0);
  for (const auto format : {STW_FORMAT_SAFETENSORS, STW_FORMAT_NPY, STW_FORMAT_NPZ}) {
    CHECK(
        Archive::load_bytes(context, bytes(archive.save_bytes(context, format))).source_format() ==
        format);
  }
  CHECK(STATUS_OF(archive.save_bytes(context, 0)) == STW_ERROR_ARGUMENT);
  CHECK(STATUS_OF(archive.save_bytes(context, 4)) == STW_ERROR_ARGUMENT);
}

TEST_CASE_METHOD(Files, "an unreadable member of an npz is listed apart, and no save drops it") {
  const Archive whole(context);
  for (const char* name : {"first", "second"}) whole.set_tensor(context, name, table());
  whole.save(context, folder / "whole.npz");
  std::string contents = read_file(folder / "whole.npz");
  write_file(path, contents.replace(contents.find("<f4"), 3, "|S4"));
  const Archive archive = open(any_way());
  CHECK(archive.tensor_names() == std::vector<std::string>{"second"});
  CHECK(archive.unreadable_names() == std::vector<std::string>{"first"});
  CHECK(archive.unreadable_cause("first") == "it holds strings (S4), and not numbers");
  CHECK(!archive.unreadable_cause("second"));
  CHECK(STATUS_OF(archive.tensor(context, "first")) == STW_ERROR_FORMAT);

  const Archive readable_part(context);
  readable_part.set_tensor(context, "second", open(Way::kLoad).tensor(context, "second"));
  CHECK(STATUS_OF(readable_part.save(context, path)) == STW_ERROR_ARGUMENT);
  CHECK(read_file(path) == contents);
  readable_part.set_tensor(context, "first", table());
  readable_part.save(context, path);
  CHECK(open(Way::kLoad).tensor_names().size() == 2);
}

TEST_CASE_METHOD(Files, "a loaded tensor is writable, and its file stays as it was") {
  save(learned(table()));
  const Tensor loaded = saved();
  CHECK_FALSE(loaded.requires_grad());
  fill(context, loaded, 0);
  CHECK(text(saved()) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(Files, "a mapped tensor is read-only and takes no memory") {
  save(full(context, STW_F32, {1000, 1000}, 3));
  stw_memory_reset_peak();
  const int64_t before = stw_memory_count(STW_LIVE_BYTES);
  const Tensor mapped = saved(Way::kMap);
  CHECK(stw_memory_count(STW_PEAK_BYTES) - before < 20'000);
  CHECK(STATUS_OF(fill(context, mapped, 0)) == STW_ERROR_READ_ONLY);
  CHECK(text(sum(context, mapped, {})) == "3000000");
}

TEST_CASE_METHOD(Files, "a path is UTF-8, for a model's external data too") {
  const std::string name = "naïve 表 😀";
  path = folder / name;
  save(table());
  CHECK(folder.names() == std::vector{name});
  CHECK(text(saved(GENERATE(Way::kLoad, Way::kMap))) == "[[1,2],[3,4],[5,6],[7,8]]");

  const Tensor ids = i64({999});
  const Tensor sevens = full(context, STW_F32, {1000, 1}, 7);
  Capture capture(context);
  capture.input("ids", ids);
  capture.output("rows", embedding(context, sevens, ids));
  capture.end().save(context, path, 0);
  CHECK(folder.names().at(1).starts_with(name + "."));
  CHECK(text(Graph::load(context, path).run(context, {ids})[0]) == "[[7]]");
}

}  // namespace
}  // namespace strewn::tests
