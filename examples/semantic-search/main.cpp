// Finds the texts that mean the same as a query: embed them once, then embed each query and search.
#include <cstdio>
#include <iostream>

#include "command_line.hpp"
#include "corpus.hpp"
#include "progress_bar.hpp"
#include "spreadsheet.hpp"

namespace {

using strewn::Context, strewn::Embedder, strewn::Tensor;

// One call would do. Several let the bar move, and an encoder still finds texts of like length.
Tensor embed_all(const Context& context, const Embedder& embedder,
                 std::span<const std::string> texts) {
  constexpr size_t kBatch = 2048;
  tools::ProgressBar bar("embedding", std::ssize(texts));
  std::vector<Tensor> parts;
  for (size_t done = 0; done < texts.size();) {
    const auto batch = texts.subspan(done, std::min(kBatch, texts.size() - done));
    parts.push_back(embedder.embed(context, strewn::strings(context, batch)));
    done += batch.size();
    if (bar.is_due(static_cast<int64_t>(done))) bar.draw(static_cast<int64_t>(done));
  }
  return strewn::concat(context, parts, 0);
}

struct Index {
  void answer(const Context& context, const std::string& query, int64_t k) const {
    const Tensor vector = embedder.embed(context, strewn::strings(context, std::array{query}));
    const auto found = strewn::search(context, vectors, vector, {}, {}, {}, {},
                                      std::min(k, std::ssize(texts)), {STW_METRIC_COSINE});
    const std::vector<float> cosines = strewn::read<float>(context, found.values);
    for (size_t rank = 0; const int64_t row : strewn::read<int64_t>(context, found.positions))
      std::printf("%.3f\t%s\n", cosines[rank++], tools::tsv_field(texts[row]).c_str());
    std::puts("");
    std::fflush(stdout);
  }

  const Embedder& embedder;
  const std::vector<std::string>& texts;
  Tensor vectors;
};

}  // namespace

int main(int argc, char** argv) {
  std::string model, query;
  search::Source source;
  int64_t k = 5;
  examples::CommandLine command("Searches WordNet's definitions, or your own texts, by meaning.");
  command.path(
      "model", model,
      "The folder of a model2vec model, or of a sentence-transformers model with an ONNX file",
      true);
  command.path("query", query, "What to look for; without it, each line of standard input");
  command.path("--file", source.file,
               "Your texts: a CSV or TSV file, or any other with a text on each line");
  command.path("--text", source.column, "The column of a CSV or TSV file");
  command.path("--dictionary", source.wordnet_folder, "WordNet's folder");
  command.count("-k", k, "How many texts to show");

  return command.run(argc, argv, [&](const Context& context) {
    const Embedder embedder = Embedder::load(context, model);
    const std::vector<std::string> texts = search::read_texts(source);
    const tools::Stopwatch stopwatch;
    const Index index = {embedder, texts, embed_all(context, embedder, texts)};
    const double seconds = stopwatch.seconds();
    if (!query.empty()) index.answer(context, query, k);
    for (std::string line; query.empty() && std::getline(std::cin, line);) {
      if (!line.empty() && line != "\r") index.answer(context, line, k);
    }
    std::printf("%.3f s to embed %zu texts\n", seconds, texts.size());
  });
}
