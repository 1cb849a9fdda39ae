// A model file is safetensors: three tensors, with the labels and hashing settings as metadata.
#pragma once

#include <strewn/strewn.hpp>
#include <string>

#include "hasher.hpp"
#include "labels.hpp"
#include "model.hpp"

namespace classifier {

struct Classifier {
  Hashing hashing;
  tools::Labels labels;
  Model model;
};

void save_classifier(const strewn::Context& context, const Classifier& classifier,
                     const std::string& path);

// Maps the file, so that only the rows that queries use are ever read. A device gets a copy.
Classifier open_classifier(const strewn::Context& context, const std::string& path);

}  // namespace classifier
