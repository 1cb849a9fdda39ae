// Made-up texts on numbered topics, for the classifier's tests.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {

using Strings = std::vector<std::string>;

// Each text has two of its topic's six words, among words that all topics use.
struct Topics {
  Topics(size_t first, size_t last, size_t texts_each, uint32_t seed = 0) {
    std::mt19937 random(seed);
    for (size_t topic = first; topic < last; ++topic) {
      for (size_t i = 0; i < texts_each; ++i) {
        std::string text;
        for (size_t word = 0; word < 6; ++word)
          text += spelled(word % 3 == 1 ? 20 + 6 * topic + random() % 6 : random() % 20) + ' ';
        texts.push_back(text);
        labels.push_back("topic " + std::to_string(topic));
      }
    }
  }

  static std::string spelled(uint64_t number) {
    std::string word;
    for (uint64_t bits = (number + 1) * 0x9E3779B97F4A7C15 >> 16; word.size() < 6; bits /= 26)
      word += static_cast<char>('a' + bits % 26);
    return word;
  }

  Strings texts, labels;
};

class ClassifierFixture : public Fixture {
 public:
  TextClassifier fit(const Topics& topics, const TextClassifierOptions& options = {}) const {
    return TextClassifier::fit(context, topics.texts, topics.labels, options);
  }
  void learn(const TextClassifier& model, const Topics& topics) const {
    model.learn(context, topics.texts, topics.labels);
  }
  double accuracy(const TextClassifier& model, const Topics& topics) const {
    return model.evaluate(context, topics.texts, topics.labels).accuracy;
  }
  // The bytes of its file.
  std::string saved(const TextClassifier& model) const {
    model.save(context, folder / "saved.safetensors");
    return read_file(folder / "saved.safetensors");
  }
  // Each time from a new file, since some systems cannot replace one that is mapped.
  TextClassifier loaded(const std::string& file) {
    const std::string path = folder / (std::to_string(++files_) + ".safetensors");
    write_file(path, file);
    return TextClassifier::load(context, path);
  }

  TemporaryFolder folder;

 private:
  int files_ = 0;
};

}  // namespace strewn::tests
