// Archives, replaced tables and casts keep the values of their moment, whatever is written later.
#include "support/draw.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class SnapshotFixture : public Fixture {
 public:
  Tensor random_table(int64_t rows, int64_t width, stw_dtype dtype = STW_F32) const {
    return learned(random_uniform(context, dtype, {rows, width}, -1, 1));
  }

  void train(const Tensor& table, const Optimizer& optimizer, const Tensor& ids) const {
    backward(context, embedding(context, table, ids));
    optimizer.step(context);
  }

  Archive archive_of(const Tensor& table) const {
    const Archive archive(context);
    archive.set_tensor(context, "table", table);
    return archive;
  }

  Bytes saved(const Archive& archive) const {
    const auto file = read<uint8_t>(context, archive.save_bytes(context));
    return bytes(Archive::load_bytes(context, file).tensor(context, "table"));
  }

  // Any of the ways to change a table in place.
  void change(Draw& draw, const Tensor& table, const Optimizer& optimizer) const {
    const int64_t rows = table.shape()[0], first = draw.below(rows - 3);
    const Tensor ids = random_integers(context, STW_I64, {draw.between(1, 9)}, 0, rows);
    const int64_t way = draw.below(6);
    if (way < 2) return train(table, optimizer, ids);
    const NoGrad unrecorded(context);
    const Tensor three = slice(context, table, 0, first, first + 3, 1);
    if (way == 2) fill(context, slice(context, three, 1, 1, 4, 2), draw.real(-1, 1));
    if (way == 3) index_add_inplace(context, table, ids, embedding(context, table, ids), 0);
    if (way == 4) renorm_rows(context, table, ids, 0.5);
    if (way == 5) copy_into(context, negate(context, three), three);
  }
};

TEST_CASE_METHOD(SnapshotFixture, "any number of moments outlast any changes") {
  Draw draw(GENERATE(1, 2, 3, 4));
  context.set_seed(0);
  const int64_t width = draw.among({5, 64, 100});
  Tensor table = random_table(1000, width);
  const Optimizer optimizer = optimizer_for({table}, STW_ADAGRAD, 0.1);
  std::vector<std::pair<Archive, Bytes>> archives;
  std::vector<std::pair<Tensor, Bytes>> tensors;
  const auto take_any = [&](auto& list) {
    std::swap(list[draw.below(std::ssize(list))], list.back());
    auto taken = std::move(list.back());
    list.pop_back();
    return taken;
  };
  for (int round = 0; round < 200; ++round) {
    change(draw, table, optimizer);
    if (draw.one_in(4)) archives.emplace_back(archive_of(table), bytes(table));
    if (draw.one_in(8)) {
      tensors.emplace_back(table, bytes(table));
      table = add_rows(context, {table}, {full(context, STW_F32, {2, width}, 1)}, &optimizer)[0];
    }
    if (!archives.empty() && draw.one_in(5)) {
      const auto [archive, expected] = take_any(archives);
      REQUIRE((saved(archive) == expected));
      if (draw.one_in(2)) tensors.emplace_back(archive.tensor(context, "table"), expected);
    }
    if (!tensors.empty() && draw.one_in(5)) {
      const auto [old, expected] = take_any(tensors);
      REQUIRE((bytes(old) == expected));
      const Bytes live = bytes(table);
      const NoGrad unrecorded(context);
      fill(context, old, 7);
      REQUIRE((bytes(table) == live));
    }
  }
}

TEST_CASE_METHOD(SnapshotFixture, "an archive sets aside only the rows that change") {
  const Tensor table = random_table(20'000, 64);
  const Optimizer optimizer = optimizer_for({table}, STW_ADAM, 0.1);
  const void* address = stw_tensor_data(table.get());
  const Bytes before = bytes(table);
  const int64_t live = stw_memory_count(STW_LIVE_BYTES);
  stw_memory_reset_peak();

  const Archive archive = archive_of(table);
  optimizer.save_state(context, archive, "optimizer.");
  train(table, optimizer, i64({3, 19'999}));
  const TemporaryFolder folder;
  archive.save(context, folder / "best.safetensors");
  CHECK(stw_memory_count(STW_PEAK_BYTES) - live < std::ssize(before) / 5);
  CHECK(stw_tensor_data(table.get()) == address);

  const Archive best = Archive::load(context, folder / "best.safetensors");
  CHECK((bytes(best.tensor(context, "table")) == before));
  CHECK((bytes(table) != before));
}

TEST_CASE_METHOD(SnapshotFixture, "an archive is safe from memory that someone else writes") {
  std::vector<float> own(10'000, 1);
  const Archive archive = archive_of(borrow(context, STW_F32, {10'000}, {}, own.data(), false));
  own[0] = 2;
  CHECK(values(archive.tensor(context, "table"))[0] == 1);
}

TEST_CASE_METHOD(SnapshotFixture, "the parts of an archive hold one moment, though others step") {
  Tensor table = random_table(2000, 8);
  const Optimizer optimizer = optimizer_for({table}, STW_ADAGRAD, 0.1);
  const KeyMap map(context, STW_KEYS_INTEGER, 2000);
  const Context saver;
  const Archive archive(saver);
  archive.set_tensor(saver, "table", table);
  table = add_rows(context, {table}, {}, &optimizer, map, i64({77}))[0];
  train(table, optimizer, i64({2000}));
  optimizer.save_state(saver, archive, "optimizer.");
  map.save(saver, archive, "map.");

  CHECK((bytes(archive.tensor(context, "table")) == bytes(table)));
  CHECK(KeyMap::load(context, archive, "map.").row_count() == 2001);
  const Tensor resumed = learned(archive.tensor(context, "table"));
  const Optimizer again = optimizer_for({resumed}, STW_ADAGRAD, 0.1);
  again.load_state(context, archive, "optimizer.");
  train(resumed, again, i64({5, 2000}));
  train(table, optimizer, i64({5, 2000}));
  CHECK((bytes(resumed) == bytes(table)));
}

TEST_CASE_METHOD(SnapshotFixture, "rows from before a drop are refused by the table from after") {
  const KeyMap map(context, STW_KEYS_INTEGER, 0);
  const Tensor old =
      add_rows(context, {f32({0, 1}, {})}, {f32({2, 1}, {1, 2})}, nullptr, map, i64({10, 20}))[0];
  const Tensor stale = map.find(context, i64({10}));
  const Tensor table = drop_rows(context, {old}, stale, nullptr, map)[0];
  CHECK_THAT(REPORT_OF(embedding(context, table, stale)), Contains("either side of a drop_rows"));
  CHECK(STATUS_OF(embedding(context, table, cast(context, stale, STW_I32))) == STW_ERROR_ARGUMENT);
  CHECK(text(embedding(context, old, stale)) == "[[1]]");
  CHECK(text(embedding(context, table, map.find(context, i64({20})))) == "[[2]]");
}

TEST_CASE_METHOD(SnapshotFixture,
                 "the cast of a large table holds its moment, however it is read") {
  const Tensor table = random_table(10'000, 32, STW_F16);
  const Optimizer optimizer = optimizer_for({table}, STW_SGD, 1);
  const Tensor ids = i64({2, 2}, {9'999, 0, 7, 7});
  const Tensor rows = cast(context, embedding(context, table, ids), STW_F32);
  const Values all = values(table);
  const Tensor wide = cast(context, table, STW_F32);
  if (GENERATE(false, true)) train(table, optimizer, ids);

  CHECK(values(embedding(context, wide, ids)) == values(rows));
  CHECK(values(take(context, wide, ids, 0)) == values(rows));
  CHECK(values(embedding_bag(context, wide, ids, {}, {}, STW_REDUCE_SUM)) ==
        values(sum(context, rows, {1})));
  CHECK(values(embedding(context, slice(context, wide, 1, 3, 9, 1), ids)) ==
        values(slice(context, rows, 2, 3, 9, 1)));
  CHECK(STATUS_OF(embedding(context, wide, i64({10'000}))) == STW_ERROR_INDEX);
  CHECK((values(wide) == all));
}

TEST_CASE_METHOD(SnapshotFixture, "a change of the giver's own leaves earlier parts as they are") {
  const Tensor table = random_table(2000, 8);
  const Bytes before = bytes(table);
  const KeyMap map(context, STW_KEYS_INTEGER);
  const Archive archive = archive_of(table);
  const NoGrad unrecorded(context);
  fill(context, table, 0);
  map.save(context, archive, "old.");
  map.add(context, i64({5}));
  map.save(context, archive, "new.");
  CHECK((bytes(archive.tensor(context, "table")) == before));
  CHECK(KeyMap::load(context, archive, "old.").row_count() == 1);
  CHECK(KeyMap::load(context, archive, "new.").row_count() == 2);
}

TEST_CASE_METHOD(SnapshotFixture, "a graph that writes a tensor does not change its snapshot") {
  const Tensor written = f32({1}), other = f32({1});
  Capture capture(context);
  capture.input("written", written);
  capture.input("other", other);
  fill(context, written, 2);
  capture.output("mean", mean(context, other, {}));
  const Tensor live = full(context, STW_F32, {10'000}, 1);
  const Graph graph = capture.end();
  const Tensor kept = archive_of(live).tensor(context, "table");
  CHECK(text(graph.run(context, {live, kept})[0]) == "1");
}

TEST_CASE_METHOD(SnapshotFixture, "a tensor's address holds its values, though it shared memory") {
  const Archive archive = archive_of(full(context, STW_F32, {10'000}, 1));
  Tensor first = archive.tensor(context, "table");
  const Tensor second = archive.tensor(context, "table");
  const auto* address = static_cast<const float*>(stw_tensor_data(second.get()));
  fill(context, std::exchange(first, {}), 2);
  CHECK(address[0] == 1);
  fill(context, second, 3);
  CHECK(address[0] == 3);
}

TEST_CASE_METHOD(SnapshotFixture, "a lookup in a table that was replaced does not copy it") {
  const Tensor row = f32({1, 2}, {2, 2});
  const Tensor old = add_rows(context, {full(context, STW_F32, {100'000, 2}, 1)}, {row})[0];
  const void* address = stw_tensor_data(old.get());
  const Tensor grown = add_rows(context, {old}, {row})[0];
  REQUIRE(stw_tensor_data(grown.get()) == address);
  index_add_inplace(context, grown, i64({7}), row, 0);
  const int64_t live = stw_memory_count(STW_LIVE_BYTES);
  CHECK(text(embedding(context, old, i64({7, 100'000}))) == "[[1,1],[2,2]]");
  CHECK(stw_memory_count(STW_LIVE_BYTES) == live);
  CHECK(text(mean(context, slice(context, old, 0, 0, 8, 1), {})) == "1");
}

TEST_CASE_METHOD(SnapshotFixture, "an optimizer's state never stands beside only older weights") {
  const Tensor table = random_table(2000, 8);
  const Optimizer optimizer = optimizer_for({table}, STW_ADAM, 0.1);
  const Archive archive(context);
  archive.set_tensor(context, "best", table);
  const Bytes best = bytes(table);
  train(table, optimizer, i64({1}));
  archive.set_tensor(context, "last", table);
  train(table, optimizer, i64({2}));
  optimizer.save_state(context, archive, "optimizer.");
  CHECK((bytes(archive.tensor(context, "best")) == best));
  CHECK((bytes(archive.tensor(context, "last")) == bytes(table)));
}

}  // namespace
}  // namespace strewn::tests
