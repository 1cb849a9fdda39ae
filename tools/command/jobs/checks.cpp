#include "jobs/checks.hpp"

#include <filesystem>

#include "sources.hpp"

namespace command {

void require_safe_output(const Job& job) {
  namespace fs = std::filesystem;
  const std::string output = job.output.empty() ? "/dev/stdout" : job.output;
  if (std::error_code absent; !fs::is_regular_file(output, absent)) return;
  for (const std::string& input : {job.file, job.test, job.features[0].path, job.features[1].path,
                                   job.candidates, job.titles}) {
    require_other_file(output, input == "-" ? "/dev/stdin" : input);
  }
  for (const std::string& model : {job.model, job.from, job.embedder}) {
    require_apart(output, model);
    // An embedder is a folder, or an ONNX file in one.
    const bool is_part = fs::path(model).extension() == ".onnx";
    fs::path folder = is_part ? fs::absolute(model).parent_path() : fs::path(model);
    if (is_part && folder.filename() == "onnx") folder = folder.parent_path();
    std::error_code no_folder;
    for (const fs::path& file : fs::recursive_directory_iterator(folder, no_folder)) {
      require_other_file(output, file.string());
    }
  }
}

ReadyMade open_for(const strewn::Context& context, const Job& job, const std::string& path) {
  ReadyMade model = load_ready_made(context, path);
  const bool is_classifier = std::holds_alternative<strewn::TextClassifier>(model);
  const std::string& stray = is_classifier ? job.recommender_flag : job.classifier_flag;
  if (stray.empty()) return model;
  throw std::runtime_error(path + " is " + describe(model) + ", which takes no " + stray);
}

}  // namespace command
