#include "text/post_processor.hpp"

#include <algorithm>

namespace stw::text {
namespace {

constexpr size_t kMaxTemplateParts = 256;
constexpr int64_t kMaxPaddedLength = int64_t{1} << 20;

bool is_left(io::Json direction) {
  const std::string_view name = direction.text_or("Right");
  if (name != "Left" && name != "Right") io::refuse("Strewn lacks the direction ", name);
  return name == "Left";
}

}  // namespace

Template::Template(io::Json post_processor, bool for_pairs) {
  if (post_processor) read(post_processor, for_pairs);
  if (!parts_.empty()) return;
  parts_ = {{kFirst, 0}};
  if (for_pairs) parts_.push_back({kSecond, 1});
}

void Template::read(io::Json source, bool for_pairs) {
  const std::string_view type = source["type"].text();
  if (type == "ByteLevel") return;  // it changes only the tokens' places in the text
  if (type == "Sequence") {
    for (const io::Json part : source["processors"].items()) read(part, for_pairs);
    return;
  }
  if (!parts_.empty()) io::refuse("Strewn lacks post-processors with several templates");
  if (type == "TemplateProcessing") return read_parts(source, for_pairs);
  if (type != "BertProcessing" && type != "RobertaProcessing")
    io::refuse("Strewn lacks the post-processor ", type);
  const TokenId start = token_id(source["cls"].at(1)), end = token_id(source["sep"].at(1));
  parts_ = {{start, 0}, {kFirst, 0}, {end, 0}};
  if (!for_pairs) return;
  const TokenId second_type = type == "BertProcessing" ? 1 : 0;
  if (type == "RobertaProcessing") parts_.push_back({end, 0});
  parts_.insert(parts_.end(), {{kSecond, second_type}, {end, second_type}});
}

void Template::read_parts(io::Json source, bool for_pairs) {
  const auto add = [&](TokenId token, io::Json part) {
    if (parts_.size() == kMaxTemplateParts)
      io::refuse("its template has more than ", kMaxTemplateParts, " parts");
    parts_.push_back({token, token_id(part["type_id"])});
  };
  for (const io::Json item : source[for_pairs ? "pair" : "single"].items()) {
    if (const io::Json text = item["Sequence"]) {
      const std::string_view name = text["id"].text();
      if (name != "A" && (name != "B" || !for_pairs))
        io::refuse("its template has a sequence \"", name, "\" that is not there");
      add(name == "A" ? kFirst : kSecond, text);
      continue;
    }
    const io::Json token = item["SpecialToken"];
    const io::Json ids = source["special_tokens"][token["id"].text()]["ids"];
    if (!ids) io::refuse("its template's special_tokens lack \"", token["id"].text(), "\"");
    for (const io::Json id : ids.items()) add(token_id(id), token);
  }
}

Template Template::without_special_tokens() const {
  Template bare = *this;
  std::erase_if(bare.parts_, [](Part part) { return part.token >= 0; });
  return bare;
}

size_t Template::special_count() const {
  return std::ranges::count_if(parts_, [](Part part) { return part.token >= 0; });
}

TokenId Template::highest_id() const { return std::ranges::max(parts_, {}, &Part::token).token; }

void Template::apply(std::span<const TokenId> first, std::span<const TokenId> second, Ids& ids,
                     Ids* type_ids) const {
  for (const auto [token, type_id] : parts_) {
    if (token >= 0) {
      ids.push(token);
    } else {
      const std::span<const TokenId> text = token == kFirst ? first : second;
      ids.append(text.data(), text.size());
    }
    while (type_ids && type_ids->size() < ids.size()) type_ids->push(type_id);
  }
}

Truncation::Truncation(io::Json source) {
  if (!source) return;
  max_length = source["max_length"].integer(1, INT64_MAX);
  keeps_end = is_left(source["direction"]);
  const std::string_view name = source["strategy"].text_or("LongestFirst");
  if (name == "LongestFirst") return;
  if (name != "OnlyFirst" && name != "OnlySecond") io::refuse("Strewn lacks the truncation ", name);
  strategy = name == "OnlyFirst" ? Strategy::kOnlyFirst : Strategy::kOnlySecond;
}

void Truncation::apply(size_t room, std::span<const TokenId>& first,
                       std::span<const TokenId>& second) const {
  if (first.size() + second.size() <= room) return;
  const auto cut = [&](std::span<const TokenId>& ids, size_t size) {
    ids = keeps_end ? ids.last(size) : ids.first(size);
  };
  if (strategy == Strategy::kLongestFirst || room == 0) {
    const bool first_is_longer = first.size() > second.size();
    std::span<const TokenId>& shorter = first_is_longer ? second : first;
    cut(shorter, std::min(shorter.size(), room / 2));
    return cut(first_is_longer ? first : second, room - shorter.size());
  }
  const bool only_first = strategy == Strategy::kOnlyFirst;
  const size_t kept = (only_first ? second : first).size();
  if (kept >= room) {
    fail(STW_ERROR_ARGUMENT, "texts", "the tokenizer truncates only the ",
         only_first ? "first" : "second", " text of a pair, and the other is too long by itself");
  }
  cut(only_first ? first : second, room - kept);
}

Padding::Padding(io::Json source, TokenId usual_id) : id(usual_id) {
  if (!source) return;
  id = token_id(source["pad_id"]);
  type_id = token_id(source["pad_type_id"]);
  on_left = is_left(source["direction"]);
  if (!source["strategy"].is_text())
    least_length = source["strategy"]["Fixed"].integer(0, kMaxPaddedLength);
  if (const io::Json given = source["pad_to_multiple_of"])
    multiple = std::max<int64_t>(given.integer(0, kMaxPaddedLength), 1);
}

int64_t Padding::length_for(int64_t longest) const {
  return (std::max(longest, least_length) + multiple - 1) / multiple * multiple;
}

}  // namespace stw::text
