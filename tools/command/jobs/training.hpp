// What `train` and `evaluate` do for each kind of model.
#pragma once

#include "jobs/job.hpp"
#include "jobs/ready_made.hpp"
#include "jobs/report.hpp"

namespace command {

struct Trained {
  ReadyMade model;
  int64_t rows;                  // that it learned
  std::optional<Report> report;  // with --hold-out or --test
};

// `earlier` is the model to go on from, or null. With it, a recommender's `input` may be null.
Trained train_classifier(const strewn::Context& context, const Job& job, Input& input,
                         const strewn::TextClassifier* earlier);
Trained train_recommender(const strewn::Context& context, const Job& job, Input* input,
                          const strewn::Recommender* earlier);

// On the job's file.
Report measure(const strewn::Context& context, const Job& job, const strewn::TextClassifier& model);
Report measure(const strewn::Context& context, const Job& job, const strewn::Recommender& model);

}  // namespace command
