// A graph's key map keeps in step with its tables.
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// Key 10 has the row [1, 1] and the bias 1, and so on.
class UsersFixture : public Fixture {
 public:
  UsersFixture() {
    map.add(context, i64({10, 20}));
    graph.set_key_map(context, "users", map);
  }

  Graph captured() const {
    const Tensor rows = i64({0});
    Capture capture(context);
    capture.input("rows", rows);
    capture.parameter("table", tables[0]);
    capture.parameter("bias", tables[1]);
    capture.output("sums", add(context, sum(context, embedding(context, tables[0], rows), {1}),
                               take(context, tables[1], rows, 0)));
    return capture.end();
  }

  // The count of rows stays as it was.
  void swap_10_for_30() {
    tables = add_rows(context, tables, {f32({3}), f32({3})}, nullptr, map, i64({30}));
    tables = drop_rows(context, tables, map.find(context, i64({10})), nullptr, map);
  }

  void give_tables() const {
    graph.set_initializer(context, "table", tables[0]);
    graph.set_initializer(context, "bias", tables[1]);
  }

  Graph reloaded() const {
    const auto file = read<uint8_t>(context, graph.save_bytes(context));
    return Graph::load_bytes(context, file.data(), std::ssize(file));
  }

  // For the keys 10, 20 and 30.
  std::string answers(const Graph& model) const {
    const Tensor rows = model.key_map(context, "users").find(context, i64({10, 20, 30}));
    return text(round(context, model.run(context, {rows})[0]));
  }

  KeyMap map{context, STW_KEYS_INTEGER};
  Tensors tables = {f32({3, 2}, {0, 0, 1, 1, 2, 2}), f32({0, 1, 2})};
  Graph graph = captured();
};

TEST_CASE_METHOD(UsersFixture, "a graph's map follows its tables, and not before") {
  swap_10_for_30();
  CHECK(answers(reloaded()) == "[3,6,0]");
  graph.set_key_map(context, "users", map);
  CHECK(answers(reloaded()) == "[3,6,0]");
  give_tables();
  CHECK(answers(graph) == "[0,6,9]");
  CHECK(answers(reloaded()) == "[0,6,9]");
}

TEST_CASE_METHOD(UsersFixture, "a loaded graph follows the map that it gave out") {
  graph = reloaded();
  const Graph other = graph.copy(context);
  map = graph.key_map(context, "users");
  tables = {graph.initializer(context, "table"), graph.initializer(context, "bias")};
  swap_10_for_30();
  give_tables();
  CHECK(answers(reloaded()) == "[0,6,9]");
  CHECK(answers(graph.copy(context)) == "[0,6,9]");
  CHECK(answers(other) == "[3,6,0]");
}

TEST_CASE_METHOD(UsersFixture, "a graph with only some of the new tables is not saved") {
  swap_10_for_30();
  graph.set_initializer(context, "table", tables[0]);
  CHECK_THAT(REPORT_OF(graph.save_bytes(context)), Contains("either side of a change of rows"));
}

TEST_CASE_METHOD(UsersFixture, "a quantised copy of a new table needs the map with it") {
  swap_10_for_30();
  graph.set_initializer(context, "table", quantize_rows(context, tables[0], 8));
  graph.set_initializer(context, "bias", copy(context, tables[1]));
  CHECK_THAT(REPORT_OF(graph.save_bytes(context)), Contains("either side of a change of rows"));
  graph.set_key_map(context, "users", map);
  CHECK(answers(reloaded()) == "[0,6,9]");
}

TEST_CASE_METHOD(UsersFixture, "a table keeps its keys when it is quantised inside the graph") {
  swap_10_for_30();
  give_tables();
  graph.set_initializer(context, "table", quantize_rows(context, tables[0], 8));
  graph.set_initializer(context, "bias", copy(context, tables[1]));
  CHECK(answers(reloaded()) == "[0,6,9]");
}

}  // namespace
}  // namespace strewn::tests
