#include "corpus.hpp"

#include <filesystem>
#include <stdexcept>

#include "table.hpp"
#include "text_file.hpp"
#include "unicode.hpp"
#include "wordnet.hpp"

namespace search {

std::vector<std::string> read_texts(const Source& source) {
  std::vector<std::string> texts;
  const auto add = [&](std::string_view text, const char* /*topic*/ = nullptr) {
    if (!tools::is_blank(text)) texts.push_back(tools::tidy(text));
  };
  const std::string extension =
      tools::name_key(std::filesystem::path(source.file).extension().string());
  if (source.file.empty()) {
    examples::read_wordnet(source.wordnet_folder, add);
  } else if (extension == ".csv" || extension == ".tsv" || source.column != Source().column) {
    for (tools::Table table(source.file, {source.column}); table.next_row();) add(table.cell(0));
  } else {
    const std::string lines = tools::read_text_file(source.file);
    for (tools::Cursor cursor{lines}; !cursor.rest.empty();) add(cursor.take_line());
  }
  if (texts.empty())
    throw std::runtime_error((source.file.empty() ? source.wordnet_folder : source.file) +
                             " has no texts");
  return texts;
}

}  // namespace search
