// The recommender through the C API, on every platform. tests/models has its accuracy.
#include <atomic>
#include <random>
#include <thread>

#include "support/files.hpp"
#include "support/fixture.hpp"
#include "support/shop.hpp"

namespace strewn::tests {
namespace {

using Items = std::vector<int64_t>;
using Names = std::vector<std::string>;

class ShopFixture : public Fixture {
 public:
  Tensor ratings_of(const std::vector<float>& ratings) const {
    return has_ratings ? tensor(context, {std::ssize(ratings)}, ratings) : Tensor();
  }
  Recommender fitted() const {
    return Recommender::fit(context, shop.users, shop.items, ratings_of(shop.ratings));
  }
  void like(const Recommender& model, const std::string& user, const Items& items) const {
    model.learn(context, Names(items.size(), user), items,
                ratings_of(std::vector<float>(items.size(), 5)));
  }
  Items best(const Recommender& model, const std::string& user, int64_t k) const {
    Items items = model.recommend<int64_t>(context, user, k);
    std::ranges::sort(items);
    return items;
  }
  std::string saved(const Recommender& model) const {
    model.save(context, folder / "saved");
    return read_file(folder / "saved");
  }

  const bool has_ratings = GENERATE(false, true);
  const Shop shop{has_ratings};
  const TemporaryFolder folder;
};

TEST_CASE_METHOD(ShopFixture, "a user is recommended what is left of their own aisle") {
  const Recommender plain = fitted();
  for (const Recommender& model : {plain, plain.quantize(context, 8), plain.quantize(context, 4)}) {
    CHECK(best(model, "user 0", 3) == Items{0, 9, 18});
    CHECK(best(model, "user 4", 3) == Items{7, 16, 25});
    CHECK(std::ssize(best(model, "user 0", 100)) == (has_ratings ? 15 : 21));
    CHECK(model.recommend<int64_t>(context, "user 0", 1, Items{2, 3, 9, 9, 99}) == Items{9});
    CHECK(model.recommend_for<int64_t>(context, Items{2, 5, 99}, 1)[0].id % 3 == 2);
    CHECK(model.similar<int64_t>(context, Items{4}, 1)[0][0].id % 3 == 1);
    const auto guesses = model.predict(context, Names(2, "user 0"), Items{0, 1});
    CHECK(guesses[0] > guesses[1] + (has_ratings ? 3.5 : 0.3));
  }
}

TEST_CASE_METHOD(ShopFixture, "a stranger gets the most liked items") {
  const Recommender model = fitted();
  for (const char* user : {"ann", "bob"}) like(model, user, {8});
  like(model, "eve", {13});
  CHECK(model.recommend<int64_t>(context, "nobody", 2) == Items{8, 13});
}

TEST_CASE_METHOD(ShopFixture, "new users and items get answers at once") {
  const Recommender model = GENERATE(true, false) ? fitted() : fitted().quantize(context);
  for (const char* user : {"user 1", "user 4", "user 7", "user 10", "user 13"})
    like(model, user, {100});
  like(model, "ann", {1, 4, 7, 10, 13, 16, 19, 22, 25});
  CHECK(best(model, "ann", 1) == Items{100});
  CHECK(model.count(STW_USERS) == 46);
  CHECK(model.ids<int64_t>(context, STW_ITEMS).back() == 100);
  if (has_ratings) CHECK(model.predict(context, Names{"ann"}, Items{100})[0] > 4);
}

TEST_CASE_METHOD(ShopFixture, "a model that began with one event grows into a fitted one") {
  const Recommender model = Recommender::fit(context, Names{"ann"}, Items{0}, ratings_of({3}));
  for (size_t row = 0; row < shop.users.size(); ++row) {
    model.learn(context, Names{shop.users[row]}, Items{shop.items[row]},
                ratings_of({has_ratings ? shop.ratings[row] : 0}));
  }
  CHECK(best(model, "user 4", 3) == Items{7, 16, 25});
  CHECK(best(model, "user 44", 3) == Items{5, 14, 23});
}

TEST_CASE_METHOD(ShopFixture, "features stand in for the events that an id lacks") {
  const Recommender::Fit fit(context);
  fit.add(context, shop.users, shop.items, ratings_of(shop.ratings));
  const auto aisle = [](int64_t id) { return Names{"aisle " + std::to_string(id % 3)}; };
  for (int64_t id = 0; id < 30; ++id) {
    fit.add_features(context, STW_ITEMS, Items{id}, aisle(id));
    fit.add_features(context, STW_USERS, Names{"user " + std::to_string(id)}, aisle(id));
  }
  const Recommender model = fit.finish(context);
  model.learn_features(context, STW_ITEMS, Items{200, 201}, Names{"aisle 0", "aisle 1"});
  model.learn_features(context, STW_USERS, Names{"ann", "ann"}, Names{"aisle 2", "never met"});

  CHECK(model.recommend<int64_t>(context, "user 1", 1, Items{27, 28, 29}) == Items{28});
  CHECK(model.recommend<int64_t>(context, "user 1", 1, Items{200, 201}) == Items{201});
  CHECK(model.similar<int64_t>(context, Items{201}, 1)[0][0].id % 3 == 1);
  CHECK(best(model, "ann", 1)[0] % 3 == 2);
  const auto guesses = model.predict(context, Names(2, "ann"), Items{2, 0});
  CHECK(guesses[0] > guesses[1] + (has_ratings ? 1 : 0));
}

TEST_CASE_METHOD(ShopFixture, "a forgotten user leaves the very file of a fit without them") {
  const Recommender model = fitted();
  like(model, "a secret name", {0, 1, 500});
  model.learn_features(context, STW_USERS, Names{"a secret name"}, Names{"a secret address"});
  REQUIRE(saved(model).find("secret") != std::string::npos);
  model.forget(context, Names{"a secret name", "nobody", "a secret name"});
  CHECK(saved(model) == saved(fitted()));
}

TEST_CASE_METHOD(ShopFixture,
                 "a model that has forgotten everybody knows nothing, and learns again") {
  const Recommender model = fitted().quantize(context);
  if (GENERATE(false, true)) model.learn_features(context, STW_ITEMS, Items{3}, Names{"red"});
  model.forget(context, shop.users);
  model.save(context, folder / "blank");
  const Recommender blank = Recommender::load(context, folder / "blank");
  CHECK(blank.count(STW_USERS) == 0);
  CHECK(best(blank, "user 0", 5) == blank.ids<int64_t>(context, STW_ITEMS));
  CHECK(blank.predict(context, Names{"user 0"}, Items{3})[0] == 0);
  blank.learn_features(context, STW_ITEMS, Items{4}, Names{"red"});
  blank.learn(context, shop.users, shop.items, ratings_of(shop.ratings));
  CHECK(best(blank, "user 0", 3) == Items{0, 9, 18});
}

TEST_CASE_METHOD(ShopFixture, "a model without its users keeps what they taught") {
  const Recommender model = fitted();
  model.drop_users(context);
  CHECK(saved(model).find("user 1") == std::string::npos);
  const Recommender shipped = Recommender::load(context, folder / "saved");
  CHECK(shipped.count(STW_USERS) == 0);
  CHECK(std::isfinite(shipped.predict(context, Names{"ann"}, Items{1})[0]));
  like(shipped, "ann", {2, 5});
  for (int user = 0; user < 100; ++user) like(shipped, std::to_string(user), {1, 4});
  shipped.forget(context, Names{"7"});
  CHECK(shipped.count(STW_USERS) == 100);
  CHECK(best(shipped, "ann", 1)[0] % 3 == 2);
}

TEST_CASE_METHOD(ShopFixture,
                 "a saved model learns as the one that was saved, and stays as it is") {
  const Recommender model = fitted();
  like(model, "ann", {1});
  model.save(context, folder / "first");
  const std::string first = read_file(folder / "first");
  const Archive archive = model.to_archive(context);
  const Recommender opened = Recommender::load(context, folder / "first");
  for (const Recommender& one : {model, opened}) {
    like(one, "ann", {4, 77});
    one.forget(context, Names{"user 2"});
  }
  CHECK(saved(opened) == saved(model));
  CHECK(read_file(folder / "first") == first);
  CHECK(saved(Recommender::from_archive(context, archive)) == first);
}

TEST_CASE_METHOD(ShopFixture, "a fit in pieces gives the same bytes, and its progress only rises") {
  const Recommender::Fit fit(context);
  for (size_t row = 0; row < shop.users.size(); ++row) {
    fit.add(context, Names{shop.users[row]}, Items{shop.items[row]},
            ratings_of({has_ratings ? shop.ratings[row] : 0}));
  }
  while (fit.progress() < 1) {
    const double before = fit.progress();
    fit.advance(context, 0);
    REQUIRE(fit.progress() >= before);
  }
  CHECK_THAT(REPORT_OF(fit.add(context, Names{"ann"}, Items{1}, ratings_of({1}))),
             Contains("takes no more rows"));
  CHECK(saved(fit.finish(context)) == saved(fitted()));
}

TEST_CASE_METHOD(ShopFixture, "a bad row is refused by its number, and nothing changes") {
  const Recommender model = fitted();
  const std::string before = saved(model);
  const auto refusal = [&](const Names& users, const Names& items, std::vector<float> weights) {
    const Failure failure =
        FAILURE_OF(model.learn(context, users, items, ratings_of({1, 2}), weights));
    return failure.argument + " " + std::to_string(failure.position);
  };
  CHECK(refusal({"ann", ""}, {"1", "2"}, {1, 1}) == "users 1");
  CHECK(refusal({"ann", "\xff"}, {"1", "2"}, {1, 1}) == "users 1");
  CHECK(refusal({std::string(5000, 'a'), "bob"}, {"1", "2"}, {1, 1}) == "users 0");
  CHECK(refusal({"ann", "bob"}, {"1", "007"}, {1, 1}) == "items 1");
  CHECK(refusal({"ann", "bob"}, {"1", "2"}, {1, -1}) == "weights 1");
  CHECK(refusal({"ann", "bob"}, {"1", "2"}, {NAN, 1}) == "weights 0");
  CHECK(refusal({"ann", "bob"}, {"1"}, {1, 1}).ends_with("-1"));
  CHECK(FAILURE_OF(model.learn(context, Names(2, "ann"), Items{1, 2}, std::vector{1.0F, INFINITY}))
            .position == 1);
  const Tensor wrong = has_ratings ? Tensor() : tensor(context, {1}, std::array{1.0F});
  CHECK(FAILURE_OF(model.learn(context, Names{"ann"}, Items{1}, wrong)).argument == "ratings");
  CHECK(STATUS_OF(model.similar(context, Items{1, 99}, 1)) == STW_ERROR_NOT_FOUND);
  CHECK(saved(model) == before);
}

TEST_CASE_METHOD(ShopFixture, "an integer and its digits are one id") {
  const Recommender model = fitted();
  model.learn(context, Items{318}, Names{"4"}, ratings_of({5}));
  CHECK(model.contains(context, STW_USERS, Names{"318"})[0]);
  CHECK(model.contains(context, STW_ITEMS, Names{"4", "04", "x"}) ==
        std::vector{true, false, false});
  CHECK(model.count(STW_ITEMS) == 27);
}

TEST_CASE_METHOD(ShopFixture, "the figures are those of the lists") {
  const Recommender model = fitted();
  const Items list = model.recommend<int64_t>(context, "user 0", 2);
  // The second of the list, an item that the model lacks, and one that the user has.
  const RecommenderFigures figures =
      model.evaluate(context, Names(3, "user 0"), Items{list[1], 99, 3}, ratings_of({5, 5, 5}), 2);
  CHECK(figures.users == 1);
  CHECK(figures.recall == 0.5);
  CHECK(std::abs(figures.ndcg - 1 / (1 + std::log2(3))) < 1e-12);
  CHECK((has_ratings ? figures.baseline_rmse == 2 : std::isnan(figures.rmse)));
}

TEST_CASE_METHOD(ShopFixture, "a damaged file gives an error or an answer") {
  const Recommender model = fitted();
  model.learn_features(context, STW_USERS, Names{"ann"}, Names{"tall"});
  const Archive whole = model.to_archive(context);
  std::mt19937 random(1);
  int refused = 0;
  for (const std::string& name : whole.tensor_names()) {
    const Tensor part = whole.tensor(context, name);
    for (int trial = 0; trial < 3 && part.size() > 0; ++trial) {
      Bytes values = bytes(part);
      for (int flip = 0; flip < 4; ++flip) values[random() % values.size()] ^= 1U << random() % 8;
      const Archive damaged = model.to_archive(context);
      damaged.set_tensor(context, name,
                         trial == 0 ? slice(context, part, 0, 1, part.shape()[0], 1)
                                    : tensor(context, part.dtype(), part.shape(), values.data()));
      const Failure failure = failure_of([&] {
        const Recommender opened = Recommender::from_archive(context, damaged);
        opened.top(context, shop.users, 3);
        opened.predict(context, shop.users, shop.items);
        like(opened, "user 1", {0, 99});
        opened.forget(context, Names{"user 2"});
        opened.learn(context, shop.users, shop.items, ratings_of(shop.ratings));
      });
      INFO(name << ": " << failure.report());
      CHECK((failure.status == STW_OK || failure.status == STW_ERROR_FORMAT));
      refused += failure.status != STW_OK;
    }
  }
  CHECK(refused > 20);
}

TEST_CASE_METHOD(ShopFixture, "the bytes do not depend on the number of threads", "[threads]") {
  const Shop large(has_ratings, 600, 150);
  const auto fitted_on = [&](int64_t threads) {
    context.check(stw_set_num_threads(context.get(), threads));
    return saved(Recommender::fit(context, large.users, large.items, ratings_of(large.ratings)));
  };
  CHECK(fitted_on(1) == fitted_on(5));
  context.check(stw_set_num_threads(context.get(), 0));
}

TEST_CASE_METHOD(ShopFixture, "readers and saves see whole calls of learn", "[threads]") {
  const Recommender model = fitted();
  std::atomic<bool> done = false;
  std::atomic<int> torn = 0;
  // Each call adds two items, and gives them to user 0.
  const auto watch = [&](bool through_archive) {
    const Context own;
    while (!done) {
      const Recommender seen =
          through_archive ? Recommender::from_archive(own, model.to_archive(own)) : model;
      torn += seen.ids(own, STW_ITEMS).size() % 2 == 0;
      torn += std::ssize(seen.recommend(own, "user 0", 1000)) != (has_ratings ? 15 : 21);
    }
  };
  std::thread reader(watch, false), saver(watch, true);
  for (int64_t item = 100; item < 500; item += 2) like(model, "user 0", {item, item + 1});
  done = true;
  reader.join();
  saver.join();
  CHECK(torn == 0);
  CHECK(model.count(STW_ITEMS) == 427);
}

}  // namespace
}  // namespace strewn::tests
