#include "demo.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "commands.h"

enum { GENRES = 10, SONGS_EACH = 2000, WIDTH = 64, ID_BYTES = 16, PLAYS = 100 };

static const char* const genres[GENRES] = {"blues", "choral", "disco", "folk",   "funk",
                                           "jazz",  "metal",  "opera", "reggae", "tango"};

/* A song's vector is its genre's, and some noise. */
const char* write_demo_model(stw_context* context, const char* path) {
  static char names[GENRES * SONGS_EACH][ID_BYTES];
  for (int song = 0; song < GENRES * SONGS_EACH; ++song) {
    snprintf(names[song], ID_BYTES, "%.7s-%04d", genres[song / SONGS_EACH], song % SONGS_EACH);
  }
  const int64_t width = WIDTH, id_shape[] = {GENRES * SONGS_EACH, ID_BYTES};
  stw_tensor *styles = NULL, *noise = NULL, *songs = NULL, *table = NULL, *packed = NULL,
             *start = NULL, *ids = NULL;
  stw_archive* model = NULL;
  const bool failed =
      stw_random_normal(context, STW_F32, (int64_t[]){GENRES, 1, WIDTH}, 3, 0, 0.2, &styles) ||
      stw_random_normal(context, STW_F32, (int64_t[]){GENRES, SONGS_EACH, WIDTH}, 3, 0, 0.1,
                        &noise) ||
      stw_add(context, styles, noise, &songs) ||
      stw_reshape(context, songs, (int64_t[]){-1, WIDTH}, 2, &table) ||
      stw_quantize_rows(context, table, 8, &packed) ||
      stw_random_normal(context, STW_F32, &width, 1, 0, 0.05, &start) ||
      stw_tensor_borrow(context, STW_U8, id_shape, 2, NULL, names, NULL, &ids) ||
      stw_archive_create(context, &model) ||
      stw_archive_set_tensor(context, model, "vectors", packed) ||
      stw_archive_set_tensor(context, model, "start", start) ||
      stw_archive_set_tensor(context, model, "ids", ids) || stw_archive_save(context, model, path);
  stw_archive_release(model);
  stw_tensor* made[] = {styles, noise, songs, table, packed, start, ids};
  for (size_t i = 0; i < sizeof made / sizeof made[0]; ++i) stw_tensor_release(made[i]);
  return failed ? stw_error_message(context) : NULL;
}

static bool is_liked(item song) {
  const char* id = shelf_id(song.shelf, song.row).bytes;
  return strncmp(id, "jazz", 4) == 0 || strncmp(id, "tango", 5) == 0;
}

const char* play_demo(recommender* self) {
  puts("A made-up listener likes jazz and tango, 2 genres in 10. The first list is:");
  const char* problem = print_top(self, 5);
  if (problem) return problem;

  printf("Likes (+) and dislikes (-): ");
  const clock_t began = clock();
  int likes = 0;
  for (int play = 0, count; play < PLAYS; ++play) {
    item best;
    problem = recommender_top(self, 1, &best, &count);
    if (!problem) problem = recommender_learn(self, best, is_liked(best) ? LIKE : DISLIKE);
    if (problem) return problem;
    likes += is_liked(best);
    putchar(is_liked(best) ? '+' : '-');
  }
  const double milliseconds = 1e3 * (double)(clock() - began) / CLOCKS_PER_SEC / PLAYS;
  printf("\nPicking from %d songs and learning took %.2f ms a play. The list is now:\n",
         GENRES * SONGS_EACH, milliseconds);
  problem = print_top(self, 5);
  if (problem) return problem;
  printf("%d%% of %d plays liked, against 20%% by chance\n", 100 * likes / PLAYS, PLAYS);
  return NULL;
}
