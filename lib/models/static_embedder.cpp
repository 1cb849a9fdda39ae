// Embedding. static_folder.cpp reads and writes the model.

#include "models/static_embedder.hpp"

#include "core/access.hpp"
#include "ops/pooling.hpp"

namespace stw::models {

// model2vec cuts a long text before it tokenizes, and so may keep fewer tokens than its limit.
std::string_view StaticEmbedder::shortened(std::string_view text) const {
  if (text.size() <= max_characters_) return text;
  size_t end = 0;
  for (size_t count = 0; count < max_characters_ && end < text.size(); ++count)
    end += text::character_size(text[end]);
  return text.substr(0, end);
}

void StaticEmbedder::add_bags(const text::Texts& texts, text::Share share, int64_t user,
                              Bags& bags) const {
  texts.check(share.first, share.last);
  text::Pipeline::Encoder encoder(tokenizer_->pipeline(), user);
  std::string prompted;
  for (int64_t i = share.first; i < share.last; ++i) {
    bags.offsets.push(static_cast<int32_t>(bags.rows.size()));
    encoder.encode(
        shortened(prompt_.empty() ? texts[i] : prompted.assign(prompt_).append(texts[i])),
        bags.rows);
    finish_bag(bags);
  }
}

// From the last text's tokens to its rows.
void StaticEmbedder::finish_bag(Bags& bags) const {
  text::TokenId* const first = bags.rows.begin() + bags.offsets[bags.offsets.size() - 1];
  std::span<const text::TokenId> kept(first, bags.rows.end());
  std::span<const text::TokenId> no_second;
  if (kept.size() > max_tokens_) truncation_.apply(max_tokens_, kept, no_second);
  text::TokenId* last = first;
  for (const text::TokenId token : kept) {
    *last = token;
    last += token != dropped_ ? 1 : 0;
  }
  bags.rows.end_at(last);
  const std::span<text::TokenId> tokens(first, last);
  if (const float* weights = weight_of_token_.data<float>()) {
    for (const text::TokenId token : tokens)
      bags.weights.push(weights[token] / static_cast<float>(tokens.size()));
  }
  if (const int32_t* rows = row_of_token_.data<int32_t>()) {
    for (text::TokenId& token : tokens) token = rows[token];
  }
}

Tensor StaticEmbedder::vectors_of(Context& context, const Bags& bags) const {
  const auto vector = [&](stw_dtype dtype, const auto& values) {
    return ops::upload(context, dtype, {std::ssize(values)}, values.begin());
  };
  const ops::Pooling bag = {.table = table_,
                            .indices = vector(STW_I32, bags.rows),
                            .rule = ops::id_rule(context, "ids"),
                            .segments = {vector(STW_I32, bags.offsets),
                                         {.count = std::ssize(bags.offsets),
                                          .members = std::ssize(bags.rows),
                                          .name = "offsets"}},
                            .weights = weight_of_token_ ? vector(STW_F32, bags.weights) : Tensor(),
                            .sparse = true};
  const stw_reduce reduce = weight_of_token_ ? STW_REDUCE_SUM : STW_REDUCE_MEAN;
  return head_.apply(context, ops::pool(context, {&bag, 1}, {reduce, STW_F32}));
}

// One bag for the whole batch, which can be recorded, or run on a device.
Tensor StaticEmbedder::embed_whole(Context& context, const text::Texts& texts) const {
  const std::vector<text::Share> shares = text::shares_of(texts);
  std::vector<Bags> parts(shares.size());
  text::in_parallel(shares.size(), [&](size_t place, int64_t worker) {
    Bags own;
    add_bags(texts, shares[place], context.serial + worker, own);
    parts[place] = std::move(own);
  });
  Bags all;
  for (const auto& [rows, offsets, weights] : parts) {
    for (const int32_t offset : offsets)
      all.offsets.push(offset + static_cast<int32_t>(all.rows.size()));
    all.rows.append(rows.begin(), rows.size());
    all.weights.append(weights.begin(), weights.size());
  }
  Access access(context);
  access.read(table_).lock();
  return vectors_of(context, all);
}

Tensor StaticEmbedder::embed(Context& context, const text::Texts& texts) const {
  if (!context.take_up(table_.stream()))
    fail(STW_ERROR_BACKEND, "embedder",
         "the embedder was loaded on another device than the context's");
  if (context.stream || ops::wants_gradient(context, table_)) return embed_whole(context, texts);
  // Each thread takes its share from text to finished vectors, while they are in its cache.
  const std::vector<text::Share> shares = text::shares_of(texts, nullptr, 16 + width());
  Tensor out = shares.size() == 1 ? Tensor() : context.allocate(STW_F32, {texts.count(), width()});
  Access access(context);
  access.read(table_).lock();
  text::in_parallel(shares.size(), [&](size_t place, int64_t worker) {
    Bags bags;
    add_bags(texts, shares[place], context.serial + worker, bags);
    Context own;
    own.recording = false;
    const Tensor vectors = vectors_of(shares.size() == 1 ? context : own, bags);
    if (shares.size() == 1) {
      out = vectors;
    } else {
      std::copy_n(vectors.data<float>(), vectors.size(),
                  out.data<float>() + shares[place].first * width());
    }
  });
  return out;
}

}  // namespace stw::models
