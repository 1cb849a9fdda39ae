// Made-up events for a recommender, whose right answers are known.
#pragma once

#include <string>
#include <vector>

namespace strewn::tests {

// User U and item I are of the aisles U % 3 and I % 3. A user has two thirds of the items of their
// aisle, with a rating of 5, and in a shop with ratings as many of the next aisle's, with 1.
struct Shop {
  static constexpr int kAisles = 3;

  explicit Shop(bool has_ratings, int user_count = 45, int item_count = 27) {
    for (int user = 0; user < user_count; ++user) {
      for (int item = 0; item < item_count; ++item) {
        const int distance = (item - user % kAisles + kAisles) % kAisles;
        if ((user / kAisles + item / kAisles) % 3 == 0 || distance > int{has_ratings}) continue;
        users.push_back("user " + std::to_string(user));
        items.push_back(item);
        if (has_ratings) ratings.push_back(distance == 0 ? 5 : 1);
      }
    }
  }

  std::vector<std::string> users;
  std::vector<int64_t> items;
  std::vector<float> ratings;
};

}  // namespace strewn::tests
