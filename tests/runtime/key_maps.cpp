#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a table follows its map of strings through a file") {
  const KeyMap words(context, STW_KEYS_STRING, 2);
  words.add(context, strings(context, std::array{"cat", "dog"}));
  std::vector<Tensor> tables = {learned(table())};
  const Optimizer optimizer = optimizer_for(tables, STW_SGD, 1);
  tables = add_rows(context, tables, {f32({9, 10})}, &optimizer, words,
                    strings(context, std::array{"dog", "eel"}));
  tables = drop_rows(context, tables, i64({2}), &optimizer, words);
  const Archive archive(context);
  words.copy(context).save(context, archive, "words.");

  const KeyMap loaded = KeyMap::load(context, archive, "words.");
  CHECK(read_strings(context, loaded.keys(context)) == std::vector<std::string>{"dog", "eel"});
  CHECK(loaded.type() == STW_KEYS_STRING);
  CHECK(loaded.reserved_rows() == 2);
  CHECK(loaded.row_count() == 4);
  loaded.set_unknown_row(context, 1);
  CHECK(loaded.unknown_row(context) == 1);
  const Keys batch = strings(context, std::array{"eel", "cat"});
  CHECK(text(loaded.contains(context, batch)) == "[1,0]");
  backward(context, embedding(context, tables[0], loaded.find(context, batch)));
  optimizer.step(context);
  CHECK(text(tables[0]) == "[[1,2],[2,3],[7,8],[8,9]]");
}

TEST_CASE_METHOD(Fixture, "a graph is saved with its key map") {
  const KeyMap users(context, STW_KEYS_INTEGER);
  users.add(context, i64({70, 80, 90}));
  const Tensor ids = i64({0});
  const Tensor weights = table();
  Capture capture(context);
  capture.input("ids", ids);
  capture.output("rows", embedding(context, weights, ids));
  const Graph graph = capture.end();
  graph.set_key_map(context, "users", users);

  const Bytes file = bytes(graph.save_bytes(context));
  stw_graph* handle = nullptr;
  context.check(stw_graph_load_bytes(context.get(), file.data(), std::ssize(file), &handle));
  const Graph loaded = Graph::adopt(handle);
  CHECK(loaded.key_map_names() == std::vector<std::string>{"users"});
  const Tensor rows = loaded.key_map(context, "users").find(context, i64({90, 5}));
  CHECK(text(loaded.run(context, {rows})[0]) == "[[7,8],[1,2]]");
  CHECK(STATUS_OF(graph.save(context, "model.onnx", -1)) == STW_ERROR_ARGUMENT);
  CHECK(stw_graph_save(context.get(), graph.get(), nullptr, nullptr) == STW_ERROR_ARGUMENT);
}

TEST_CASE_METHOD(Fixture, "lengths must divide the bytes of string keys exactly") {
  const KeyMap words(context, STW_KEYS_STRING);
  const Tensor abc = make(STW_U8, {3}, {97, 98, 99});
  CHECK_THAT(REPORT_OF(words.add(context, {abc, i64({1, 3})})),
             Contains("lengths[1] is 3, and keys has 2 bytes left"));
  CHECK(STATUS_OF(words.add(context, {abc, i64({4, -1})})) == STW_ERROR_INDEX);
  CHECK(STATUS_OF(words.add(context, {abc, i64({-1, 4})})) == STW_ERROR_INDEX);
  CHECK_THAT(REPORT_OF(words.add(context, {abc, i64({1, 1})})), Contains("add up to 2"));
  CHECK_THAT(REPORT_OF(words.add(context, abc)), Contains("strings, which need lengths"));
  CHECK(STATUS_OF(words.add(context, {i64({1}), i64({1})})) == STW_ERROR_DTYPE);
  CHECK(words.row_count() == 1);
  CHECK_THAT(REPORT_OF(KeyMap(context, STW_KEYS_INTEGER).find(context, {abc, i64({3})})),
             Contains("integers, which have no lengths"));
}

TEST_CASE_METHOD(Fixture, "key maps and rows refuse null and wrong arguments") {
  const KeyMap none;
  const KeyMap ids(context, STW_KEYS_INTEGER);
  CHECK(STATUS_OF(KeyMap(context, 3)) == STW_ERROR_ARGUMENT);
  CHECK(STATUS_OF(KeyMap(context, STW_KEYS_INTEGER, -1)) == STW_ERROR_ARGUMENT);
  CHECK(none.row_count() == 0);
  CHECK(none.unknown_row(context) == -1);
  CHECK_THAT(REPORT_OF(none.find(context, i64({1}))), Contains("map is null"));
  CHECK_THAT(REPORT_OF(ids.find(context, {})), Contains("keys is null"));
  CHECK_THAT(REPORT_OF(add_rows(context, {table()}, {}, nullptr, none, i64({1}))),
             Contains("map is null"));
  CHECK_THAT(REPORT_OF(add_rows(context, {}, {})), Contains("no tables, and no key map"));
  CHECK(STATUS_OF(drop_rows(context, {f32({}, {1})}, i64({0}))) == STW_ERROR_SHAPE);

  stw_tensor* keys = nullptr;
  const KeyMap words(context, STW_KEYS_STRING);
  CHECK(stw_key_map_keys(context.get(), words.get(), nullptr, &keys, nullptr) ==
        STW_ERROR_ARGUMENT);
  CHECK(stw_key_map_keys(context.get(), ids.get(), nullptr, &keys, nullptr) == STW_OK);
  CHECK(Tensor::adopt(keys).shape() == Shape{0});
}

}  // namespace
}  // namespace strewn::tests
