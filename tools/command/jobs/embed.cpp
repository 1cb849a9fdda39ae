#include "jobs/answers.hpp"
#include "jobs/checks.hpp"
#include "jobs/progress.hpp"
#include "tables/interrupts.hpp"
#include "tables/spool.hpp"

namespace command {
namespace {

// Calls `visit(texts, vectors)` for each batch.
void embed_batches(const strewn::Context& context, const strewn::Embedder& embedder,
                   TextSource& source, bool shows_progress, const auto& visit) {
  Progress progress("embedding", shows_progress);
  for (Names texts = source.read(); !texts.empty(); texts = source.read()) {
    visit(texts,
          strewn::read<float>(context, embedder.embed(context, strewn::strings(context, texts))));
    progress.show(source.share_read());
  }
}

void embed_to_archive(const strewn::Context& context, const Job& job,
                      const strewn::Embedder& embedder, TextSource& source) {
  Spool spool;
  int64_t rows = 0;
  embed_batches(context, embedder, source, true, [&](const Names& texts, const auto& vectors) {
    spool.append({reinterpret_cast<const char*>(vectors.data()), vectors.size() * sizeof(float)});
    rows += std::ssize(texts);
  });
  const strewn::Archive archive(context);
  const void* values = rows > 0 ? spool.map().data() : nullptr;
  archive.set_tensor(context, "vectors",
                     strewn::borrow(context, STW_F32, {rows, embedder.width()}, {}, values, true));
  const Uninterrupted saving;
  archive.save(context, job.output);
}

void embed_to_table(const strewn::Context& context, const Job& job,
                    const strewn::Embedder& embedder, TextSource& source, KeptColumns& kept) {
  Output output(job.output, job.format);
  const int64_t width = embedder.width();
  Names columns{"text"};
  if (output.is_json()) columns.emplace_back("vector");
  for (int64_t at = 0; at < width && !output.is_json(); ++at) {
    columns.push_back("v" + std::to_string(at + 1));
  }
  output.set_columns(kept.before(columns));
  const auto write = [&](const Names& texts, std::span<const float> vectors) {
    for (size_t row = 0; row < texts.size(); ++row) {
      const std::span vector = vectors.subspan(row * width, width);
      kept.write(output);
      output.text(texts[row]);
      if (output.is_json()) {
        output.numbers(vector, "");
      } else {
        for (const float value : vector) output.number(value);
      }
      output.end_row();
    }
  };
  embed_batches(context, embedder, source, !output.is_terminal(), write);
  output.finish();
}

}  // namespace

void embed(const strewn::Context& context, const Job& job) {
  require_safe_output(job);
  const std::string extension = extension_of(job.output);
  const bool to_archive = extension == "npy" || extension == "npz" || extension == "safetensors";
  if (to_archive && !(job.kept.empty() && job.format.empty())) {
    throw std::runtime_error(job.output +
                             " holds vectors alone, so it takes no --keep or --format");
  }
  const auto embedder = strewn::Embedder::load(context, job.model);
  KeptColumns kept(job);
  TextSource source(job, kept);
  if (to_archive) return embed_to_archive(context, job, embedder, source);
  embed_to_table(context, job, embedder, source, kept);
}

}  // namespace command
