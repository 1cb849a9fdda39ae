// Every allocation of a recommender's calls fails in turn.
#include "robustness/sweep.hpp"
#include "support/shop.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a recommender survives any lack of memory") {
  using Model = std::unique_ptr<stw_recommender, void (*)(stw_recommender*)>;
  const bool has_ratings = GENERATE(false, true);
  const Shop shop(has_ratings, 4, 6);
  const Keys users = strings(context, shop.users),
             two = strings(context, std::array{"user 1", "ann"});
  const Tensor items = tensor(context, {std::ssize(shop.items)}, shop.items), more = i64({0, 50});
  const Tensor ratings = has_ratings ? tensor(context, items.shape(), shop.ratings) : Tensor();
  const stw_tensor* const none = nullptr;
  sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    stw_recommender* made = nullptr;
    attempt.call(stw_recommender_fit, users.keys.get(), users.lengths.get(), items.get(), none,
                 ratings.get(), none, nullptr, &made);
    const Model model(made, stw_recommender_release);
    attempt.call(stw_recommender_learn, made, two.keys.get(), two.lengths.get(), more.get(), none,
                 has_ratings ? more.get() : none, none);

    // Without its users it is not fitted anew, which would only repeat the sweep of the fit.
    attempt.call(stw_recommender_drop_users, made);
    attempt.call(stw_recommender_learn, made, users.keys.get(), users.lengths.get(), items.get(),
                 none, ratings.get(), none);
    const Archive snapshot = attempt.make<Archive>(stw_recommender_to_archive, made);
    attempt.call(stw_recommender_learn_features, made, STW_ITEMS, more.get(), none, two.keys.get(),
                 two.lengths.get());
    attempt.call(stw_recommender_forget, made, two.keys.get(), two.lengths.get());
    const Archive last = attempt.make<Archive>(stw_recommender_to_archive, made);
    return bytes(attempt.make<Tensor>(stw_archive_save_bytes, last.get(), STW_FORMAT_SAFETENSORS));
  });
}

}  // namespace
}  // namespace strewn::tests
