#include <map>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":)" + dtype + R"(,"shape":)" + shape + R"(,"data_offsets":)" +
         offsets + "}";
}

// A file with eight bytes of data, and these entries in its header.
std::string file_with(const std::string& entries) {
  return safetensors("{" + entries + "}", Bytes(8));
}

std::string weights(const std::string& shape, const std::string& offsets = "[0,8]",
                    const std::string& dtype = R"("F32")") {
  return entry("weights", dtype, shape, offsets);
}

std::string whole_file(const Context& context) {
  const Archive archive(context);
  archive.set_tensor(context, "packed",
                     quantize_rows(context, full(context, STW_F32, {2, 3}, 1), 4));
  archive.set_tensor(context, "table", full(context, STW_F64, {2, 2}, 1));
  archive.set_metadata(context, "note", "hello");
  const Bytes image = read_bytes(context, archive.save_bytes(context));
  return {image.begin(), image.end()};
}

TEST_CASE_METHOD(Fixture, "a damaged file is refused with its cause") {
  REQUIRE(STATUS_OF(Archive::load_bytes(context, file_with(weights("[2]")))) == STW_OK);
  struct Damage {
    const char* what;
    std::string contents;
    const char* named;
  };
  const std::vector<Damage> damages{
      {"empty", "", "safetensors"},
      {"text", "label,text\n1,hello\n", "safetensors"},
      {"a header of 2^64 - 1 bytes", std::string(8, '\xff') + "{}", "header"},
      {"no JSON", safetensors("{\"weights\":"), "header"},
      {"no object", safetensors("[]"), "header"},
      {"deep nesting",
       safetensors("{\"a\":" + std::string(200'000, '[') + std::string(200'000, ']') + "}"), ""},
      {"no UTF-8", file_with(entry("\xff", R"("F32")", "[2]", "[0,8]")), "header"},
      {"a zero byte in a name", file_with(entry("a\\u0000b", R"("F32")", "[2]", "[0,8]")), ""},
      {"an entry that is no object", file_with(R"("weights":3)"), "weights"},
      {"no shape", file_with(R"("weights":{"dtype":"F32","data_offsets":[0,8]})"), "weights"},
      {"an unknown type", file_with(weights("[1]", "[0,8]", R"("C64")")), "C64"},
      {"a number for a type", file_with(weights("[2]", "[0,8]", "4")), "weights"},
      {"too few bytes for the shape", file_with(weights("[3]")), "weights"},
      {"too many bytes for the shape", file_with(weights("[1]")), "weights"},
      {"negative extents", file_with(weights("[-1,-2]")), "weights"},
      {"a fractional extent", file_with(weights("[2.5]")), "weights"},
      {"a size that wraps to 8 bytes", file_with(weights("[4611686018427387906]")), "weights"},
      {"nine axes", file_with(weights("[1,1,1,1,1,1,1,1,2]")), "weights"},
      {"data past the end", file_with(weights("[4]", "[0,16]")), "weights"},
      {"falling offsets", file_with(weights("[2]", "[8,0]")), "weights"},
      {"negative offsets", file_with(weights("[2]", "[-8,0]")), "weights"},
      {"one offset", file_with(weights("[2]", "[8]")), "weights"},
      {"tensors that overlap",
       file_with(entry("other", R"("F32")", "[2]", "[0,8]") + "," + weights("[1]", "[4,8]")),
       "weights"},
      {"a name used twice", file_with(weights("[1]", "[0,4]") + "," + weights("[1]", "[4,8]")),
       "weights"},
      {"a gap in the data", file_with(weights("[1]", "[4,8]")), "weights"},
      {"bytes after the data", file_with(weights("[1]", "[0,4]")), "4 bytes"},
      {"true for an extent", file_with(weights("[true,2]")), "weights"},
      {"a number in the metadata", file_with(R"("__metadata__":{"epochs":3},)" + weights("[2]")),
       "metadata"},
  };
  const TemporaryFolder folder;
  const std::string path = folder / "damaged";
  for (const Damage& damage : damages) {
    INFO(damage.what);
    write_file(path, damage.contents);
    CHECK(STATUS_OF(Archive::load_bytes(context, damage.contents)) == STW_ERROR_FORMAT);
    for (const Failure& failure :
         {FAILURE_OF(Archive::load(context, path)), FAILURE_OF(Archive::map(context, path))}) {
      CHECK(failure.status == STW_ERROR_FORMAT);
      CHECK_THAT(failure.message, Contains(path) && Contains(damage.named));
    }
  }
}

TEST_CASE_METHOD(Fixture, "a file cut short anywhere is refused") {
  const std::string whole = whole_file(context);
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    const Bytes cut(whole.begin(), end);
    CAPTURE(cut.size());
    CHECK(STATUS_OF(Archive::load_bytes(context, cut)) == STW_ERROR_FORMAT);
  }
}

TEST_CASE_METHOD(Fixture, "a file with any byte changed is refused, or all of it can be used") {
  const std::string whole = whole_file(context);
  const auto use = [&](const std::string& contents) {
    const Archive archive = Archive::load_bytes(context, contents);
    for (const std::string& name : archive.tensor_names()) {
      const Tensor found = archive.tensor(context, name);
      copy(context, found.quantized_bits() == 0 ? found : dequantize_rows(context, found));
    }
  };
  std::map<stw_status, int> outcomes;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const char wrong : {'\0', '0', '8', '9', '-', '"', '}', 'e', '\xff'}) {
      std::string changed = whole;
      changed[at] = wrong;
      ++outcomes[STATUS_OF(use(changed))];
    }
  }
  CHECK(outcomes.erase(STW_OK) == 1);
  CHECK(outcomes.erase(STW_ERROR_FORMAT) == 1);
  CHECK(outcomes.empty());
}

}  // namespace
}  // namespace strewn::tests
