// What the C++ wrappers add to the ready-made models: ranges in, and vectors out.
#include <list>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Words = std::vector<std::string>;

constexpr std::array kWrappedTexts{"red apple", "fast car", "green apple", "slow car"};

TEST_CASE_METHOD(Fixture, "a wrapped classifier answers in strings or integers") {
  context.set_index_base(GENERATE(0, 1));
  const auto model = TextClassifier::fit(context, kWrappedTexts, std::list{7, -2, 7, -2});
  CHECK(model.predict(context, std::array{"car", "apple"}) == Words{"-2", "7"});
  CHECK(model.predict<int64_t>(context, Words{"car"}) == std::vector<int64_t>{-2});

  const Ranking<> both = model.top(context, Words{"apple"}, 5)[0];
  REQUIRE(both.size() == 2);
  CHECK(both[0].score + both[1].score == Approx(1));
  CHECK(model.top(context, Words{"apple"}, 5, 0.5)[0].size() == 1);
  CHECK(model.evaluate(context, kWrappedTexts, std::array{7, -2, 7, 7}).accuracy == 0.75);
}

TEST_CASE_METHOD(Fixture, "a range of labels for each text makes a multi-label classifier") {
  const std::vector<Words> labels{{"fruit", "red"}, {"car"}, {"fruit"}, {}};
  const auto model = TextClassifier::fit(context, kWrappedTexts, labels);
  CHECK(model.is_multi_label());
  CHECK(model.labels(context) == Words{"fruit", "red", "car"});
  CHECK_THROWS_WITH(model.predict(context, kWrappedTexts), Contains("call top"));
}

TEST_CASE_METHOD(Fixture, "a wrapped recommender gives each user a list") {
  const auto model = Recommender::fit(context, Words{"ann", "ann", "bo"}, std::array{1, 2, 3});
  CHECK(model.recommend(context, "ann", 10) == Words{"3"});
  CHECK(model.recommend<int64_t>(context, "bo", 10, std::array{2}) == std::vector<int64_t>{2});
  CHECK(model.recommend(context, "bo", 10, Words{}).empty());

  const auto lists = model.top(context, Words{"bo", "ann"}, 10);
  CHECK(lists[0].size() == 2);
  CHECK(lists[1].at(0).score == Approx(model.predict(context, Words{"ann"}, Words{"3"})[0]));
  CHECK(model.recommend_for(context, std::array{1, 3}, 10).at(0).id == "2");
  CHECK(model.similar(context, std::array{1}, 1)[0].at(0).id == "2");

  model.forget(context, Words{"bo"});
  CHECK(model.contains(context, STW_USERS, Words{"ann", "bo"}) == std::vector{true, false});
}

TEST_CASE_METHOD(Fixture, "an id is never wrapped round or merged with another") {
  const std::array<uint64_t, 1> huge{UINT64_MAX};
  CHECK_THROWS_WITH(Recommender::fit(context, huge, huge), Contains("too large"));
  const auto model = Recommender::fit(context, Words{"7"}, Words{"007"}, std::array{4.5F});
  CHECK(model.has_ratings());
  CHECK(model.ids<int64_t>(context, STW_USERS) == std::vector<int64_t>{7});
  CHECK_THROWS_WITH(model.ids<int64_t>(context, STW_ITEMS), Contains("no integer"));
}

}  // namespace
}  // namespace strewn::tests
