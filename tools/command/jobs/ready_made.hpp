// A file with either of the ready-made models.
#pragma once

#include <optional>
#include <strewn/strewn.hpp>
#include <string>
#include <variant>

namespace command {

using ReadyMade = std::variant<strewn::TextClassifier, strewn::Recommender>;

// Nothing, if the archive holds something else.
std::optional<ReadyMade> ready_made_in(const strewn::Context& context,
                                       const strewn::Archive& archive);
ReadyMade load_ready_made(const strewn::Context& context, const std::string& path);

// As "a text classifier with 77 labels".
std::string describe(const ReadyMade& model);

}  // namespace command
