#include "wordnet.hpp"

#include <array>
#include <charconv>
#include <filesystem>
#include <stdexcept>

#include "record_reader.hpp"
#include "text_file.hpp"

namespace examples {
namespace {

// By number, as lexnames(5WN) lists them.
constexpr std::array kTopics{
    "adj.all",          "adj.pert",           "adv.all",
    "noun.Tops",        "noun.act",           "noun.animal",
    "noun.artifact",    "noun.attribute",     "noun.body",
    "noun.cognition",   "noun.communication", "noun.event",
    "noun.feeling",     "noun.food",          "noun.group",
    "noun.location",    "noun.motive",        "noun.object",
    "noun.person",      "noun.phenomenon",    "noun.plant",
    "noun.possession",  "noun.process",       "noun.quantity",
    "noun.relation",    "noun.shape",         "noun.state",
    "noun.substance",   "noun.time",          "verb.body",
    "verb.change",      "verb.cognition",     "verb.communication",
    "verb.competition", "verb.consumption",   "verb.contact",
    "verb.creation",    "verb.emotion",       "verb.motion",
    "verb.perception",  "verb.possession",    "verb.social",
    "verb.stative",     "verb.weather",       "adj.ppl",
};

// As wndb(5WN) has it, a line is "OFFSET TOPIC words and links | definition", and the lines of the
// licence start with a space.
constexpr std::string_view kDefinitionMark = " | ";

size_t topic_of(std::string_view line) {
  size_t topic = kTopics.size();
  std::from_chars(line.data() + (line.find(' ') + 1), line.data() + line.size(), topic);
  return topic;
}

}  // namespace

void read_wordnet(const std::string& folder,
                  const std::function<void(std::string_view text, const char* topic)>& visit) {
  for (const char* name : {"/data.noun", "/data.verb", "/data.adj", "/data.adv"}) {
    const std::string path = folder + name;
    if (!std::filesystem::exists(path)) {
      throw std::runtime_error(path +
                               " is missing: install WordNet (wordnet-base on Debian), or "
                               "name its folder with --dictionary");
    }
    const std::string text = tools::read_text_file(path);
    for (tools::Cursor cursor{text}; !cursor.rest.empty();) {
      const std::string_view line = cursor.take_line();
      if (line.starts_with(' ')) continue;
      const size_t topic = topic_of(line);
      const size_t mark = line.find(kDefinitionMark);
      if (topic >= kTopics.size() || mark == std::string_view::npos) {
        throw std::runtime_error(tools::at_line(path, cursor.line - 1, "not a WordNet entry"));
      }
      const std::string_view definition = line.substr(mark + kDefinitionMark.size());
      visit(definition.substr(0, definition.find_last_not_of(" \n") + 1), kTopics[topic]);
    }
  }
}

}  // namespace examples
