#include "graph_folder.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <span>
#include <stdexcept>

#include "record_reader.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

namespace gcn {
namespace {

constexpr int64_t kMostFeatures = int64_t{1} << 24;
constexpr int64_t kMostClasses = 10'000;
constexpr int64_t kMostHeaderLines = 3;
constexpr std::string_view kSeparators = " \t\n,;\"";

struct Line {
  int64_t number;
  std::vector<std::string> words;
};

bool is_numeric(const std::string& word) { return word.find_first_of("+-0123456789") == 0; }

std::string part_of(const std::string& word) {
  if (word == "train" || word == "training") return "train";
  if (word == "val" || word == "valid" || word == "validation" || word == "none") return "unused";
  return word == "test" ? word : "";
}

// In lower case, with digits of any width made plain.
std::vector<std::string> words_of(std::string_view row) {
  std::vector<std::string> words;
  for (size_t at = 0; (at = row.find_first_not_of(kSeparators, at)) != row.npos;) {
    const std::string_view word = row.substr(at, row.find_first_of(kSeparators, at) - at);
    tools::fold(word, words.emplace_back());
    at += word.size();
  }
  return words;
}

class File {
 public:
  // A few lines above the first that `starts_data` accepts are a title or a header.
  File(std::string path, bool (*starts_data)(const Line&)) : path_(std::move(path)) {
    const std::string text = tools::read_text_file(path_);
    for (tools::Cursor cursor{text}; !cursor.rest.empty();) {
      Line line{cursor.line, words_of(cursor.take_line())};
      if (!line.words.empty() && !line.words[0].starts_with('#')) lines.push_back(std::move(line));
    }
    const auto data = std::ranges::find_if(lines, starts_data);
    if (data - lines.begin() > kMostHeaderLines) return;
    for (const Line& line : std::span(lines.begin(), data)) {
      std::fprintf(stderr, "note: %s\n",
                   tools::at_line(path_, line.number, "skipped as a title or header").c_str());
    }
    lines.erase(lines.begin(), data);
  }

  [[noreturn]] void fail(const Line& line, const std::string& message) const {
    throw std::runtime_error(tools::at_line(path_, line.number, message));
  }

  void require_words(const Line& line, size_t count, const char* what) const {
    if (line.words.size() != count)
      fail(line, std::to_string(line.words.size()) +
                     (line.words.size() == 1 ? " value" : " values") + ", where " + what +
                     " should be");
  }

  void require_lines(size_t count, const char* note = "") const {
    if (lines.size() == count) return;
    throw std::runtime_error(path_ + " has " + std::to_string(lines.size()) +
                             " lines of data, and split.txt has " + std::to_string(count) +
                             " nodes" + note);
  }

  int64_t number(const Line& line, size_t place, int64_t limit, const char* what) const {
    const std::string& word = line.words[place];
    double value = -1;  // NumPy saves integers as 1.0e+00
    const char* end = word.data() + word.size();
    const bool whole =
        std::from_chars(word.data(), end, value).ptr == end && value == std::floor(value);
    if (!whole || value < 0 || value >= static_cast<double>(limit)) {
      fail(line,
           tools::excerpt(word) + " is no " + what + " from 0 to " + std::to_string(limit - 1));
    }
    return static_cast<int64_t>(value);
  }

  std::vector<Line> lines;

 private:
  std::string path_;
};

bool is_featureless(const Line& line) { return line.words == std::vector<std::string>{"none"}; }

bool starts_nodes(const Line& line) { return is_numeric(line.words[0]) || is_featureless(line); }

// No count of lines would show that a damaged first edge had passed for a header.
bool starts_edges(const Line& line) {
  return 2 * std::ranges::count_if(line.words, is_numeric) >= std::ssize(line.words);
}

Ones sorted(std::vector<std::pair<int64_t, int64_t>> places) {
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  Ones ones;
  for (const auto& [row, column] : places) {
    ones.rows.push_back(row);
    ones.columns.push_back(column);
  }
  return ones;
}

// Returns the number of nodes.
int64_t read_split(const std::string& path, Graph& graph) {
  File file(path, [](const Line& line) {
    return line.words.size() == 1 && !part_of(line.words[0]).empty();
  });
  int64_t node = 0;
  for (const Line& line : file.lines) {
    file.require_words(line, 1, "one word");
    const std::string part = part_of(line.words[0]);
    if (part.empty())
      file.fail(line, tools::excerpt(line.words[0]) + " is not train, val, test or none");
    if (part != "unused")
      (part == "train" ? graph.training_nodes : graph.test_nodes).push_back(node);
    ++node;
  }
  if (graph.training_nodes.empty() || graph.test_nodes.empty()) {
    throw std::runtime_error(path + " needs at least one line \"train\" and one line \"test\"");
  }
  return node;
}

std::vector<int64_t> read_labels(const std::string& path, int64_t nodes) {
  File file(path, starts_nodes);
  std::vector<int64_t> labels;
  for (const Line& line : file.lines) {
    file.require_words(line, 1, "one class");
    labels.push_back(file.number(line, 0, kMostClasses, "class"));
  }
  file.require_lines(nodes);
  return labels;
}

Ones read_features(const std::string& path, int64_t nodes) {
  File file(path, starts_nodes);
  file.require_lines(nodes, "; write \"none\" for a node without features");
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t node = 0; node < nodes; ++node) {
    const Line& line = file.lines[node];
    if (is_featureless(line)) continue;
    std::vector<int64_t> columns;
    for (size_t i = 0; i < line.words.size(); ++i) {
      columns.push_back(file.number(line, i, kMostFeatures, "feature"));
      places.emplace_back(node, columns.back());
    }
    if (columns.size() > 2 && std::ranges::max(columns) <= 1) {
      file.fail(line,
                "this is a row of zeros and ones, where the numbers of the features should be");
    }
  }
  if (places.empty()) throw std::runtime_error(path + " names no feature");
  return sorted(std::move(places));
}

Ones read_links(const std::string& path, int64_t nodes) {
  File file(path, starts_edges);
  if (file.lines.empty())
    throw std::runtime_error(path + " has no line with the numbers of two nodes");
  std::vector<std::pair<int64_t, int64_t>> places;
  for (const Line& line : file.lines) {
    file.require_words(line, 2, "two nodes");
    const int64_t first = file.number(line, 0, nodes, "node");
    const int64_t second = file.number(line, 1, nodes, "node");
    places.insert(places.end(), {{first, second}, {second, first}});
  }
  for (int64_t node = 0; node < nodes; ++node) places.emplace_back(node, node);
  return sorted(std::move(places));
}

}  // namespace

Graph read_graph(const std::string& folder) {
  Graph graph;
  const int64_t nodes = read_split(folder + "/split.txt", graph);
  graph.labels = read_labels(folder + "/labels.txt", nodes);
  graph.features = read_features(folder + "/features.txt", nodes);
  graph.links = read_links(folder + "/edges.txt", nodes);
  return graph;
}

}  // namespace gcn
