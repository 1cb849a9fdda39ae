#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "demo.h"
#include "lock.h"

static const char usage[] =
    "usage: edge-recommender [MODEL CHECKPOINT [--save-every N]]\n"
    "Answers commands on standard input, or with no arguments runs a demo:\n"
    "  top [K]                   the K best unseen items; 10 by default\n"
    "  like ID, dislike ID       learn from an item, and show it no more\n"
    "  skip ID                   only show it no more\n"
    "  add ID | SIMILAR | ...    take in a new item that resembles 1 to 8 others\n"
    "  save, status\n";

static bool report(const char* subject, const char* problem) {
  if (problem) fprintf(stderr, "error: %s: %s\n", subject, problem);
  return !problem;
}

static bool open_model(recommender* self, stw_context* context, const char* path) {
  stw_archive* model = NULL;
  const char* problem = stw_archive_map(context, path, &model)
                            ? stw_error_message(context)
                            : recommender_open(self, context, model);
  stw_archive_release(model);
  return report("model", problem);
}

/* A first checkpoint is written at once, so that a wrong path shows before any feedback is lost. */
static bool open_checkpoint(recommender* self, const char* path) {
  FILE* file = fopen(path, "rb");
  const bool is_new = !file && errno == ENOENT;
  if (file) fclose(file);
  return report("checkpoint",
                is_new ? recommender_save(self, path) : recommender_resume(self, path));
}

static bool run_session(recommender* self, const char* checkpoint, long save_every) {
  checkpoint_lock lock;
  const bool worked = report("checkpoint", lock_take(&lock, checkpoint)) &&
                      open_checkpoint(self, checkpoint) && serve(self, checkpoint, save_every);
  lock_release(&lock);
  return worked;
}

/* The demo's model goes beside the program. */
static bool run_demo(recommender* self, stw_context* context, const char* program) {
  char path[FILENAME_MAX];
  snprintf(path, sizeof path, "%s-demo.safetensors", program);
  printf("The model is %s\n", path);
  return report("model", write_demo_model(context, path)) && open_model(self, context, path) &&
         report("demo", play_demo(self));
}

int main(int argc, char** argv) {
  const bool has_option = argc == 5 && strcmp(argv[3], "--save-every") == 0;
  const long save_every = has_option ? parse_count(argv[4], 1000000000) : 1;
  if (argc != 1 && ((argc != 3 && !has_option) || save_every == 0)) {
    const bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    fputs(usage, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  stw_context* context = NULL;
  /* Under a limit, however high, Strewn keeps every block for reuse. */
  if (stw_context_create(&context) || stw_set_num_threads(context, 1) ||
      stw_memory_set_limit(context, INT64_MAX / 2)) {
    fputs("error: out of memory\n", stderr);
    return EXIT_FAILURE;
  }
  recommender self = {0};
  const bool worked =
      argc == 1 ? run_demo(&self, context, argv[0])
                : open_model(&self, context, argv[1]) && run_session(&self, argv[2], save_every);
  recommender_close(&self);
  stw_context_release(context);
  return worked ? EXIT_SUCCESS : EXIT_FAILURE;
}
