#include "jobs/ready_made.hpp"

#include "text.hpp"

namespace command {

std::optional<ReadyMade> ready_made_in(const strewn::Context& context,
                                       const strewn::Archive& archive) {
  const std::string format = archive.metadata("format").value_or("");
  if (format.starts_with("strewn text classifier")) {
    return strewn::TextClassifier::from_archive(context, archive);
  }
  if (format.starts_with("strewn recommender")) {
    return strewn::Recommender::from_archive(context, archive);
  }
  return {};
}

ReadyMade load_ready_made(const strewn::Context& context, const std::string& path) {
  try {
    if (auto model = ready_made_in(context, strewn::Archive::map(context, path))) return *model;
  } catch (const strewn::Error& error) {
    throw std::runtime_error("cannot use " + path + " as the model: " + error.what());
  }
  throw std::runtime_error(path +
                           " is no text classifier or recommender; `strewn train` makes them");
}

std::string describe(const ReadyMade& model) {
  if (const auto* classifier = std::get_if<strewn::TextClassifier>(&model)) {
    return std::string("a ") + (classifier->is_multi_label() ? "multi-label " : "") +
           "text classifier with " + counted(classifier->label_count(), "label");
  }
  const auto& recommender = std::get<strewn::Recommender>(model);
  return std::string("a recommender from ") +
         (recommender.has_ratings() ? "ratings" : "implicit feedback") + " with " +
         counted(recommender.count(STW_USERS), "user") + " and " +
         counted(recommender.count(STW_ITEMS), "item");
}

}  // namespace command
