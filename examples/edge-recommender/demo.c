#include "demo.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "commands.h"

enum { GENRES = 10, SONGS_EACH = 200, SONGS = GENRES * SONGS_EACH, ID_BYTES = 16, DISCO = 2 };
enum { LISTENERS = 550, LIKES_EACH = 40, LIKES = LISTENERS * LIKES_EACH, PLAYS = 100 };

static const char* const genres[GENRES] = {"blues", "choral", "disco", "folk",   "funk",
                                           "jazz",  "metal",  "opera", "reggae", "tango"};

/* The song that one of the other listeners likes. Each keeps to one genre, and disco has twice the
 * listeners. A genre's first songs are its hits, and every song gets at least one like. */
static int song_of(int like, float draw) {
  const int listener = like / LIKES_EACH, group = listener % (GENRES + 1);
  const int place = listener / (GENRES + 1) + like % LIKES_EACH * LISTENERS / (GENRES + 1);
  const int song = place < SONGS_EACH ? place : (int)(SONGS_EACH * draw * draw * draw);
  return (group < GENRES ? group : DISCO) * SONGS_EACH + song;
}

const char* write_demo_model(stw_context* context, const char* path) {
  static char names[SONGS][ID_BYTES], liked[LIKES * ID_BYTES];
  static int32_t listeners[LIKES];
  for (int song = 0; song < SONGS; ++song) {
    snprintf(names[song], ID_BYTES, "%.7s-%03d", genres[song / SONGS_EACH], song % SONGS_EACH);
  }
  workspace work = {.context = context};
  const int64_t likes = LIKES, id_shape[] = {SONGS, ID_BYTES};
  stw_tensor** draws = temporary(&work);
  if (stw_random_uniform(context, STW_F32, &likes, 1, 0, 1, draws)) return finish(&work, true);
  const float* draw = stw_tensor_data(*draws);
  int64_t liked_bytes = 0;
  for (int like = 0; like < LIKES; ++like) {
    listeners[like] = like / LIKES_EACH;
    liked_bytes +=
        1 + snprintf(liked + liked_bytes, ID_BYTES, "%s", names[song_of(like, draw[like])]);
  }

  stw_tensor **users = temporary(&work), **items = temporary(&work), **ids = temporary(&work);
  stw_recommender *exact = NULL, *model = NULL;
  stw_archive* file = NULL;
  const bool failed =
      stw_tensor_borrow(context, STW_I32, &likes, 1, NULL, listeners, NULL, users) ||
      stw_tensor_borrow(context, STW_U8, &liked_bytes, 1, NULL, liked, NULL, items) ||
      stw_recommender_fit(context, *users, NULL, *items, NULL, NULL, NULL, NULL, &exact) ||
      stw_recommender_drop_users(context, exact) ||
      stw_recommender_quantize(context, exact, 8, &model) ||
      stw_recommender_to_archive(context, model, &file) ||
      stw_tensor_borrow(context, STW_U8, id_shape, 2, NULL, names, NULL, ids) ||
      stw_archive_set_tensor(context, file, "ids", *ids) ||
      put_vector(&work, file, "fingerprint", STW_I64, (int64_t[]){SONGS}, 1) ||
      stw_archive_save(context, file, path);
  stw_archive_release(file);
  stw_recommender_release(model);
  stw_recommender_release(exact);
  return finish(&work, failed);
}

static bool is_liked(text id) {
  return strncmp(id.bytes, "jazz", 4) == 0 || strncmp(id.bytes, "tango", 5) == 0;
}

const char* play_demo(recommender* self) {
  puts("A made-up listener likes jazz and tango, 2 genres in 10. The first list is:");
  const char* problem = print_top(self, 5);
  if (problem) return problem;

  printf("Likes (+) and dislikes (-): ");
  const clock_t began = clock();
  int likes = 0;
  for (int play = 0; play < PLAYS; ++play) {
    ranking list;
    problem = recommender_top(self, 1, &list);
    if (problem) return problem;
    const bool liked = is_liked(catalog_id(&self->items, list.best[0].which));
    problem = recommender_learn(self, list.best[0].which, liked ? LIKE : DISLIKE);
    if (problem) return problem;
    likes += liked;
    putchar(liked ? '+' : '-');
  }
  const double milliseconds = 1e3 * (double)(clock() - began) / CLOCKS_PER_SEC / PLAYS;
  printf("\nPicking from %d songs and learning took %.2f ms a play. The list is now:\n", SONGS,
         milliseconds);
  problem = print_top(self, 5);
  if (problem) return problem;
  printf("%d%% of %d plays liked, against 20%% by chance\n", 100 * likes / PLAYS, PLAYS);
  return NULL;
}
