#include <strewn/text_classifier.h>

#include "api/texts.hpp"
#include "text/feature_hasher.hpp"

namespace api = stw::api;
namespace text = stw::text;

namespace {

std::array<stw::Tensor, 2> hashed_bags(const text::Texts& texts, text::FeatureSet set,
                                       int64_t buckets, int64_t base) {
  const std::vector<text::Share> shares = text::shares_of(texts);
  std::vector<stw::Vector<int64_t>> parts(shares.size());
  const stw::Tensor offsets = stw::Tensor::allocate(nullptr, STW_I64, {texts.count()});
  auto* const starts = offsets.data<int64_t>();
  text::in_parallel(shares.size(), [&](size_t place, int64_t /*worker*/) {
    const auto [first, last] = shares[place];
    texts.check(first, last);
    text::FeatureHasher hasher(set);
    stw::Vector<int64_t> ids;
    for (int64_t i = first; i < last; ++i) {
      starts[i] = base + std::ssize(ids);
      hasher.start(texts[i]);
      for (auto some = hasher.next(); !some.empty(); some = hasher.next()) {
        size_t end = ids.size();
        ids.resize(end + some.size());
        for (const text::Feature feature : some)
          ids[end++] = base + text::bucket_of(feature, buckets);
      }
    }
    parts[place] = std::move(ids);
  });
  int64_t count = 0;
  for (size_t place = 0; place < shares.size(); ++place) {
    for (int64_t i = shares[place].first; i < shares[place].last; ++i) starts[i] += count;
    count += std::ssize(parts[place]);
  }
  const stw::Tensor ids = stw::Tensor::allocate(nullptr, STW_I64, {count});
  auto* end = ids.data<int64_t>();
  for (const auto& part : parts) end = std::copy(part.begin(), part.end(), end);
  return {ids, offsets};
}

}  // namespace

stw_status stw_hash_texts(stw_context* context, const stw_tensor* texts, const stw_tensor* lengths,
                          int64_t buckets, stw_bool char_grams, stw_tensor** ids,
                          stw_tensor** offsets) {
  return api::run_operator(
      context, "hash_texts", {{ids, "ids"}, {offsets, "offsets"}}, [&](api::Arguments read) {
        if (buckets < 1 || buckets > INT32_MAX) {
          stw::fail(STW_ERROR_ARGUMENT, "buckets", "buckets is ", buckets,
                    ", and must be from 1 to ", INT32_MAX);
        }
        return api::on_device(*context, hashed_bags(api::texts_of(read, texts, lengths),
                                                    text::FeatureSet::for_buckets(char_grams != 0),
                                                    buckets, context->index_base));
      });
}
