// A classifier's file, whose layout docs/classifier.md gives.

#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {
namespace {

// A model is useless with other features than it learned, so a change to those changes these.
constexpr const char* kFormat = "strewn text classifier 2";
constexpr const char* kNetworkFormat = "strewn text classifier 1";

constexpr int64_t kAny = ModelFile::kAny;
constexpr float kNetworkPenalty = 0.1F;

bool flag(const ModelFile& file, const char* key) {
  const std::string& value = file.text(key);
  if (value != "true" && value != "false")
    file.refuse(join({"its \"", key, "\" is not true or false"}));
  return value == "true";
}

void set_flag(io::Archive& archive, const char* key, bool value) {
  archive.metadata.set(key, value ? "true" : "false");
}

float number_in(const ModelFile& file, const char* name, double low, double high) {
  const double value = file.number(name);
  if (value < low || value > high) file.refuse(join({"its \"", name, "\" is ", value}));
  return static_cast<float>(value);
}

// `width` may be kAny.
void read_network_layer(const ModelFile& file, int64_t width, Parameters& model) {
  const Array<float> bias = file.array<float>("bias");
  const Tensor& weight = file.tensor("weight", STW_F32, {bias.size(), width});
  if (weight.size() == 0 || weight.is_encoded())
    file.refuse("its \"weight\" is empty or quantised");
  model.output = OutputLayer(Table(weight), bias);
  const int64_t rows = model.table.rows();
  if (file.text("buckets") != std::to_string(rows) || rows == 0 || rows > INT32_MAX)
    file.refuse("its \"buckets\" is not the table's number of rows");
  model.featurizer.buckets = rows;
}

void read_network(const ModelFile& file, Parameters& model) {
  read_network_layer(file, model.table.width(), model);
  keys::KeySet labels(STW_KEYS_STRING);
  for (int64_t label = 0; label < model.output.bias().size(); ++label) {
    const std::string key = join({"label.", label});
    labels.reserve(1, std::ssize(file.text(key)));
    if (!labels.insert(file.text(key))) file.refuse("its \"" + key + "\" repeats another label");
  }
  model.labels = IdIndex(STW_KEYS_STRING, labels.list());
  model.calibration.slope = OutputLayer::kLogitsPerScore;
  model.penalty = kNetworkPenalty;
}

void read_own(const ModelFile& file, Parameters& model) {
  constexpr double kLargest = 1e9;
  if (file.archive().metadata.find("buckets")) {
    read_network_layer(file, kAny, model);
    model.variances = file.array<float>("variances");
  } else {
    model.features = IdIndex(file, "features.");
    model.variances = file.array<float>("variances", model.table.rows());
    model.featurizer.embedding = Embedding::read(file);
    if (model.features.type() != STW_KEYS_INTEGER || model.features.rows() != model.table.rows())
      file.refuse("its features are not those of its table");
  }
  model.labels = IdIndex(file, "labels.");
  const int64_t labels = model.labels.rows();
  if (labels < std::max<int64_t>(model.output.bias().size(), 1) || labels != model.labels.rows() ||
      labels > model.output.max_labels() || model.output.width_for(labels) > model.table.width() ||
      model.variances.size() > model.table.rows() || model.table.rows() == 0) {
    file.refuse("its table does not fit the rest");
  }
  model.samples = LabelSamples(file, labels);
  model.multi_label = flag(file, "multi_label");
  model.calibration = {number_in(file, "slope", 1 / kLargest, kLargest),
                       number_in(file, "midpoint", -kLargest, kLargest),
                       number_in(file, "noise", 0, 1)};
  model.penalty = number_in(file, "penalty", 1 / kLargest, kLargest);
  model.seed = file.integer("seed", INT64_MIN, INT64_MAX);
  model.texts_seen = file.integer("texts_seen", 0, INT64_MAX / 2);
  model.unlabelled_seen = file.integer("unlabelled_seen", 0, model.texts_seen);
}

}  // namespace

Parameters read_parameters(const io::Archive& archive, std::string name) {
  const ModelFile file(archive, std::move(name), "text classifier");
  const std::string& format = file.text("format");
  if (format != kFormat && format != kNetworkFormat)
    file.refuse("its format is \"" + io::escaped(format.substr(0, 40)) + '"');
  Parameters model;
  const Tensor& table = file.tensor("table", STW_F32, {kAny, kAny});
  if (table.size() == 0) file.refuse("its \"table\" is empty");
  model.table = Table(table);
  model.featurizer.pieces = flag(file, "char_grams");
  (format == kFormat ? read_own : read_network)(file, model);
  return model;
}

io::Archive to_archive(const Parameters& model) {
  io::Archive archive;
  archive.metadata.set("format", kFormat);
  set_flag(archive, "char_grams", model.featurizer.pieces);
  set_flag(archive, "multi_label", model.multi_label);
  archive.tensors.set("table", model.table.snapshot());
  archive.tensors.set("variances", model.variances.snapshot());
  if (model.featurizer.buckets > 0) {
    archive.metadata.set("buckets", std::to_string(model.featurizer.buckets));
    archive.tensors.set("weight", model.output.weight().snapshot());
    archive.tensors.set("bias", model.output.bias().snapshot());
  } else {
    model.features.save(archive, "features.");
  }
  if (model.featurizer.embedding) model.featurizer.embedding->save(archive);
  model.labels.save(archive, "labels.");
  model.samples.save(archive);
  set_number(archive, "slope", model.calibration.slope);
  set_number(archive, "midpoint", model.calibration.midpoint);
  set_number(archive, "noise", model.calibration.noise);
  set_number(archive, "penalty", model.penalty);
  set_integer(archive, "seed", model.seed);
  set_integer(archive, "texts_seen", model.texts_seen);
  set_integer(archive, "unlabelled_seen", model.unlabelled_seen);
  return archive;
}

}  // namespace stw::models::classifier
