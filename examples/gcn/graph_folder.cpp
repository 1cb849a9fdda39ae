#include "graph_folder.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "record_reader.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

namespace gcn {
namespace {

constexpr int64_t kMostFeatures = int64_t{1} << 24;
constexpr int64_t kMostClasses = 10'000;
constexpr std::string_view kSeparators = " \t\n,;\"";

struct Line {
  int64_t number;
  std::vector<std::string> words;
};

bool is_numeric(const std::string& word) { return word.find_first_of("+-0123456789") == 0; }

std::string part_of(const std::string& word) {
  const std::string key = examples::name_key(word);
  if (key == "train" || key == "training") return "train";
  if (key == "val" || key == "valid" || key == "validation" || key == "none") return "unused";
  return key == "test" ? key : "";
}

class File {
 public:
  // Whatever stands above the first line that `starts_data` accepts is a title or a header.
  File(std::string path, bool (*starts_data)(const Line&)) : path_(std::move(path)) {
    const std::string text = examples::read_text_file(path_);
    bool started = false;
    for (examples::Cursor cursor{text}; !cursor.rest.empty();) {
      Line line{cursor.line, {}};
      const std::string_view row = cursor.take_line();
      for (size_t at = 0; (at = row.find_first_not_of(kSeparators, at)) != row.npos;) {
        at +=
            line.words.emplace_back(row.substr(at, row.find_first_of(kSeparators, at) - at)).size();
      }
      if (!line.words.empty() && line.words[0][0] == '#') continue;
      if (started || line.words.empty() || (started = starts_data(line))) {
        lines.push_back(std::move(line));
      } else {
        lines.clear();
      }
    }
  }

  void drop_empty_lines() {
    std::erase_if(lines, [](const Line& line) { return line.words.empty(); });
  }

  [[noreturn]] void fail(const Line& line, const std::string& message) const {
    throw std::runtime_error(examples::at_line(path_, line.number, message));
  }

  void require_words(const Line& line, size_t count, const char* what) const {
    if (line.words.size() != count)
      fail(line, std::to_string(line.words.size()) + " values, where " + what + " should be");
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
    if (std::from_chars(word.data(), end, value).ptr != end || value < 0 || value >= limit) {
      fail(line,
           examples::excerpt(word) + " is no " + what + " from 0 to " + std::to_string(limit - 1));
    }
    return value;
  }

  std::vector<Line> lines;

 private:
  std::string path_;
};

// A damaged first row must not pass for a header.
bool has_numbers(const Line& line) {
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
  file.drop_empty_lines();
  int64_t node = 0;
  for (const Line& line : file.lines) {
    file.require_words(line, 1, "one word");
    const std::string part = part_of(line.words[0]);
    if (part.empty())
      file.fail(line, examples::excerpt(line.words[0]) + " is not train, val, test or none");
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
  File file(path, has_numbers);
  file.drop_empty_lines();
  std::vector<int64_t> labels;
  for (const Line& line : file.lines) {
    file.require_words(line, 1, "one class");
    labels.push_back(file.number(line, 0, kMostClasses, "class"));
  }
  file.require_lines(nodes);
  return labels;
}

Ones read_features(const std::string& path, int64_t nodes) {
  File file(path, has_numbers);
  // An empty line is a node without features, unless the other lines are already one for each node.
  const auto filled = [](const Line& line) { return !line.words.empty(); };
  if (std::ranges::count_if(file.lines, filled) >= nodes) file.drop_empty_lines();
  file.require_lines(nodes, "; an empty line counts as a node without features");
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t node = 0; node < nodes; ++node) {
    const Line& line = file.lines[node];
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
  File file(path, has_numbers);
  file.drop_empty_lines();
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
