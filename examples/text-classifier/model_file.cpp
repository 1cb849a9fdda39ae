#include "model_file.hpp"

#include <cstdint>
#include <limits>
#include <stdexcept>

#include "unicode.hpp"

namespace classifier {
namespace {

// A model is useless with other words or hashes than it learnt, so a change to those changes this.
constexpr const char* kFormat = "strewn text classifier 1";

std::string label_key(int64_t label) { return "label." + std::to_string(label); }

std::string required(const strewn::Archive& archive, const std::string& key) {
  const auto value = archive.metadata(key);
  if (!value) throw std::runtime_error("its metadata has no \"" + key + "\"");
  return *value;
}

void require(bool holds, const std::string& problem) {
  if (!holds) throw std::runtime_error(problem);
}

Model read_model(const strewn::Context& context, const strewn::Archive& archive) {
  Model model{.table = archive.tensor(context, "table"),
              .weight = archive.tensor(context, "weight"),
              .bias = archive.tensor(context, "bias")};
  for (const auto& tensor : {model.table, model.weight, model.bias}) {
    require(tensor.dtype() == STW_F32 && tensor.size() > 0, "a tensor is empty or not f32");
  }
  require(model.table.ndim() == 2 && model.bias.ndim() == 1 &&
              model.weight.shape() == strewn::Shape{model.bias.size(), model.table.shape()[1]},
          "the shapes of its table, weight and bias do not fit together");
  return model;
}

Classifier read_classifier(const strewn::Context& context, const strewn::Archive& archive) {
  const std::string format = required(archive, "format");
  require(format == kFormat, "its format is " + tools::excerpt(format));

  Classifier classifier{.hashing = {}, .labels = {}, .model = read_model(context, archive)};
  const int64_t buckets = classifier.model.table.shape()[0];
  require(required(archive, "buckets") == std::to_string(buckets) &&
              buckets <= std::numeric_limits<int32_t>::max(),
          "its \"buckets\" is not the table's number of rows");
  const std::string char_grams = required(archive, "char_grams");
  require(char_grams == "true" || char_grams == "false", "its \"char_grams\" is not true or false");
  classifier.hashing = {.buckets = buckets, .char_grams = char_grams == "true"};

  for (int64_t label = 0; label < classifier.model.bias.size(); ++label) {
    require(classifier.labels.find_or_add(required(archive, label_key(label))) == label,
            "its \"" + label_key(label) + "\" repeats another label");
  }
  return classifier;
}

Classifier map_classifier(const strewn::Context& context, const std::string& path) {
  try {
    return read_classifier(context, strewn::Archive::map(context, path));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot use " + path + " as a text classifier: " + error.what());
  }
}

}  // namespace

void save_classifier(const strewn::Context& context, const Classifier& classifier,
                     const std::string& path) {
  const strewn::Archive archive(context);
  archive.set_tensor(context, "table", classifier.model.table);
  archive.set_tensor(context, "weight", classifier.model.weight);
  archive.set_tensor(context, "bias", classifier.model.bias);
  archive.set_metadata(context, "format", kFormat);
  archive.set_metadata(context, "buckets", std::to_string(classifier.hashing.buckets));
  archive.set_metadata(context, "char_grams", classifier.hashing.char_grams ? "true" : "false");
  for (int64_t label = 0; label < classifier.labels.count(); ++label) {
    archive.set_metadata(context, label_key(label), classifier.labels.names()[label]);
  }
  classifier.model.team->save(context, archive, path);
}

Classifier open_classifier(const strewn::Context& context, const std::string& path) {
  Classifier classifier = map_classifier(context, path);
  Model& model = classifier.model;
  for (strewn::Tensor* tensor : {&model.table, &model.weight, &model.bias}) {
    if (tensor->device() != context.device()) *tensor = strewn::transfer(context, *tensor);
  }
  return classifier;
}

}  // namespace classifier
