// `strewn train` and `strewn evaluate`.
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "jobs/checks.hpp"
#include "jobs/events.hpp"
#include "jobs/labelled_texts.hpp"
#include "jobs/training.hpp"
#include "stopwatch.hpp"
#include "tables/interrupts.hpp"
#include "tables/output.hpp"
#include "text.hpp"

namespace command {
namespace {

constexpr const char* kKindAdvice =
    "choose --text and --label for a text classifier, or --user and --item for a recommender";

// Before the work, which may take long.
void require_model_path(const Job& job) {
  if (job.output.empty()) {
    if (job.hold_out > 0 || !job.test.empty()) return;
    throw std::runtime_error("name the model's file, as in -o model.safetensors");
  }
  if (extension_of(job.output) != "safetensors") {
    throw std::runtime_error(job.output + " is the model to write, so it must end in .safetensors");
  }
  if (access(std::filesystem::absolute(job.output).parent_path().c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + job.output);
  }
}

// The flags settle the kind of a new model, or else the columns do.
Input open_for_new_model(const Job& job) {
  const Roles texts = labelled_text_roles(job), events = event_roles(job, nullptr);
  if (!job.classifier_flag.empty() && !job.recommender_flag.empty()) {
    throw std::runtime_error(job.classifier_flag + " is for a text classifier, and " +
                             job.recommender_flag + " for a recommender; a model is one of them");
  }
  if (!job.classifier_flag.empty()) return {job.file, job.input, texts};
  if (!job.recommender_flag.empty()) return {job.file, job.input, events};
  const auto closer = [&](const Names& header) {
    return missing_roles(header, events) < missing_roles(header, texts) ? events : texts;
  };
  Input input(job.file, job.input, closer,
              kKindAdvice + std::string("; if the file has no header, name its columns, as in "
                                        "--header user,item"));
  if (input.find("text") && missing_roles(input.rows().names(), events) == 0) {
    input.fail(std::string("these columns suit both kinds of model; ") + kKindAdvice);
  }
  return input;
}

Trained train_new(const strewn::Context& context, const Job& job) {
  Input input = open_for_new_model(job);
  const bool has_texts = input.find("text").has_value();
  const char* kind = has_texts                            ? "a text classifier"
                     : input.find("rating") && !job.liked ? "a recommender from ratings"
                                                          : "a recommender from implicit feedback";
  note(input.name() + ": training " + kind + ", with " + input.description());
  return has_texts ? train_classifier(context, job, input, nullptr)
                   : train_recommender(context, job, &input, nullptr);
}

Trained train_further(const strewn::Context& context, const Job& job) {
  const ReadyMade earlier = open_for(context, job, job.from);
  const auto* recommender = std::get_if<strewn::Recommender>(&earlier);
  if (job.file.empty()) return train_recommender(context, job, nullptr, recommender);
  Input input(job.file, job.input,
              recommender ? event_roles(job, recommender) : labelled_text_roles(job));
  note(input.name() + ": teaching " + job.from + ", with " + input.description());
  return recommender ? train_recommender(context, job, &input, recommender)
                     : train_classifier(context, job, input, &std::get<0>(earlier));
}

}  // namespace

void train(const strewn::Context& context, const Job& job) {
  const bool has_features = !job.features[0].path.empty() || !job.features[1].path.empty();
  if (job.file.empty() && (job.from.empty() || !has_features || job.hold_out > 0)) {
    throw std::runtime_error("name the table to learn from, or - for standard input");
  }
  require_model_path(job);
  require_safe_output(job);

  const tools::Stopwatch stopwatch;
  const Trained trained = job.from.empty() ? train_new(context, job) : train_further(context, job);
  if (!job.output.empty()) {
    const Uninterrupted saving;
    std::visit([&](const auto& model) { model.save(context, job.output); }, trained.model);
  }
  note((job.output.empty() ? "without -o, nothing is saved of " : job.output + " is ") +
       describe(trained.model) + ", after " + counted(trained.rows, "row") + " in " +
       seconds_text(stopwatch.seconds()));
  if (trained.report) print_report(*trained.report, job.json);
}

void evaluate(const strewn::Context& context, const Job& job) {
  require_safe_output(job);
  std::visit([&](const auto& model) { print_report(measure(context, job, model), job.json); },
             open_for(context, job, job.model));
}

}  // namespace command
