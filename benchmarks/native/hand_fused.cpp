// The steps of models.cpp as plain loops, with nothing of Strewn in them. Gradients come from the
// weights before the step and are summed by row, and each row that was used is updated once. They
// check no id and no gradient, and do not compute the loss.
#include "hand_fused.hpp"

#include <map>

using namespace fused;

namespace {

FOR_EACH_CPU void ratings_step(Model& model, const Batch& batch) {
  Table &users = model.tables[0], &films = model.tables[1];
  Table &user_biases = model.tables[2], &film_biases = model.tables[3];
  Touched &users_seen = model.touched[0], &films_seen = model.touched[1];
  const float decay = 2 * model.tables[4].values[0];
  const auto *user_ids = batch.column<int64_t>(0), *film_ids = batch.column<int64_t>(1);
  const auto* ratings = batch.column<float>(2);
  const int64_t width = users.width;
  float* errors = model.errors.data();

  for (int64_t i = 0; i < batch.size; ++i) {
    const float* user = &users.values[user_ids[i] * width];
    const float* film = &films.values[film_ids[i] * width];
    float dot = 0;
    for (int64_t k = 0; k < width; ++k) dot += user[k] * film[k];
    errors[i] =
        2 * (dot + user_biases.values[user_ids[i]] + film_biases.values[film_ids[i]] - ratings[i]);
  }
  for (int64_t i = 0; i < batch.size; ++i) {
    const int64_t u = user_ids[i], f = film_ids[i];
    const int64_t user_slot = users_seen.slot_of(u), film_slot = films_seen.slot_of(f);
    const float *user = &users.values[u * width], *film = &films.values[f * width];
    float* to_user = &users.gradients[user_slot * width];
    float* to_film = &films.gradients[film_slot * width];
    const float error = errors[i];
#pragma omp simd
    for (int64_t k = 0; k < width; ++k) {
      to_user[k] += error * film[k] + decay * user[k];
      to_film[k] += error * user[k] + decay * film[k];
    }
    user_biases.gradients[user_slot] += error + decay * user_biases.values[u];
    film_biases.gradients[film_slot] += error + decay * film_biases.values[f];
  }
  const Adagrad rule{static_cast<float>(model.recipe.learning_rate)};
  update<false>(users, users_seen, rule);
  update<false>(films, films_seen, rule);
  update<true>(user_biases, users_seen, rule);
  update<true>(film_biases, films_seen, rule);
  users_seen.clear();
  films_seen.clear();
}

FOR_EACH_CPU void bpr_step(Model& model, const Batch& batch) {
  Table &users = model.tables[0], &films = model.tables[1], &biases = model.tables[2];
  Touched &users_seen = model.touched[0], &films_seen = model.touched[1];
  const auto* user_ids = batch.column<int64_t>(0);
  const auto *liked_ids = batch.column<int64_t>(1), *other_ids = batch.column<int64_t>(2);
  const int64_t width = users.width;
  float* errors = model.errors.data();

  for (int64_t i = 0; i < batch.size; ++i) {
    const float* user = &users.values[user_ids[i] * width];
    const float* liked = &films.values[liked_ids[i] * width];
    const float* other = &films.values[other_ids[i] * width];
    float lead = 0;
    for (int64_t k = 0; k < width; ++k) lead += user[k] * (liked[k] - other[k]);
    errors[i] = lead + biases.values[liked_ids[i]] - biases.values[other_ids[i]];
  }
  for (int64_t i = 0; i < batch.size; ++i) errors[i] = -sigmoid(-errors[i]);
  for (int64_t i = 0; i < batch.size; ++i) {
    const int64_t liked_slot = films_seen.slot_of(liked_ids[i]);
    const int64_t other_slot = films_seen.slot_of(other_ids[i]);
    const float* user = &users.values[user_ids[i] * width];
    const float* liked = &films.values[liked_ids[i] * width];
    const float* other = &films.values[other_ids[i] * width];
    float* to_user = &users.gradients[users_seen.slot_of(user_ids[i]) * width];
    float* to_liked = &films.gradients[liked_slot * width];
    float* to_other = &films.gradients[other_slot * width];
    const float error = errors[i];
    // The two films may be one, whose gradients cancel.
    if (liked_slot == other_slot) continue;
#pragma omp simd
    for (int64_t k = 0; k < width; ++k) {
      const float pull = error * user[k];
      to_user[k] += error * (liked[k] - other[k]);
      to_liked[k] += pull;
      to_other[k] -= pull;
    }
    biases.gradients[liked_slot] += error;
    biases.gradients[other_slot] -= error;
  }
  const Sgd rule{static_cast<float>(model.recipe.learning_rate),
                 static_cast<float>(model.recipe.weight_decay)};
  update<false>(users, users_seen, rule);
  update<false>(films, films_seen, rule);
  update<true>(biases, films_seen, rule);
  users_seen.clear();
  films_seen.clear();
}

FOR_EACH_CPU void fm_step(Model& model, const Batch& batch) {
  Table &factors = model.tables[0], &linear = model.tables[1], &bias = model.tables[2];
  Touched& seen = model.touched[0];
  const int64_t fields = stw_tensor_shape(batch.columns[0].get())[1], width = factors.width;
  const auto* ids = batch.column<int64_t>(0, fields);
  const auto* labels = batch.column<float>(1);
  model.sums.assign((batch.size + 1) * width, 0);
  float *errors = model.errors.data(), *squares = &model.sums[batch.size * width];

  for (int64_t i = 0; i < batch.size; ++i) {
    float* sum = &model.sums[i * width];
    float logit = bias.values[0], pairs = 0;
    for (const int64_t id : std::span(ids + i * fields, fields)) {
      const float* row = &factors.values[id * width];
      logit += linear.values[id];
#pragma omp simd
      for (int64_t k = 0; k < width; ++k) {
        sum[k] += row[k];
        squares[k] += row[k] * row[k];
      }
    }
#pragma omp simd reduction(+ : pairs)
    for (int64_t k = 0; k < width; ++k) {
      pairs += sum[k] * sum[k] - squares[k];
      squares[k] = 0;
    }
    errors[i] = logit + pairs / 2;
  }
  float total = 0;
  for (int64_t i = 0; i < batch.size; ++i) total += errors[i] = sigmoid(errors[i]) - labels[i];
  for (int64_t i = 0; i < batch.size; ++i) {
    const float* sum = &model.sums[i * width];
    const float error = errors[i];
    for (const int64_t id : std::span(ids + i * fields, fields)) {
      const int64_t slot = seen.slot_of(id);
      const float* row = &factors.values[id * width];
      float* to_row = &factors.gradients[slot * width];
#pragma omp simd
      for (int64_t k = 0; k < width; ++k) to_row[k] += error * (sum[k] - row[k]);
      linear.gradients[slot] += error;
    }
  }
  const Adagrad rule{static_cast<float>(model.recipe.learning_rate)};
  update<false>(factors, seen, rule);
  update<true>(linear, seen, rule);
  rule(bias.values[0], bias.squares[0], total);
  seen.clear();
}

using Step = void (*)(Model&, const Batch&);

class HandFused : public Training {
 public:
  HandFused(Step step, std::span<const Array> weights, const Recipe& recipe)
      : step_(step), model_{recipe} {
    for (const Array& weight : weights) {
      model_.touched.emplace_back(model_.tables.emplace_back(weight, recipe).rows);
    }
  }

  void epoch(const std::vector<strewn::Tensor>& columns, std::span<const int64_t> ends) override {
    model_.errors.resize(ends.back());
    int64_t first = 0;
    for (const int64_t end : ends) {
      step_(model_, {columns, first, end - first});
      first = end;
    }
  }

  void read_weights(std::span<const Array> weights) const override {
    for (size_t i = 0; i < weights.size(); ++i) {
      std::ranges::copy(model_.tables[i].values, static_cast<float*>(weights[i].data));
    }
  }

 private:
  Step step_;
  Model model_;
};

}  // namespace

std::unique_ptr<Training> hand_fused(std::string_view model, std::span<const Array> weights,
                                     const Recipe& recipe) {
  const std::map<std::string_view, Step> steps = {{"ratings", ratings_step},
                                                  {"bpr", bpr_step},
                                                  {"fm", fm_step},
                                                  {"entities", entities_step},
                                                  {"ncf", neural_filter_step}};
  return std::make_unique<HandFused>(steps.at(model), weights, recipe);
}
