#include "commands.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE_BYTES = 2048 };

typedef struct session {
  recommender* model;
  const char* checkpoint;
  long save_every;
  long unsaved;
  char message[MAX_LINE_BYTES + 64];
} session;

long parse_count(const char* digits, long most) {
  char* end;
  const long count = strtol(digits, &end, 10);
  return *end == '\0' && count >= 1 && count <= most ? count : 0;
}

static bool is_control(const char* at, const char* end) {
  const bool is_wide = at + 1 < end && (unsigned char)at[0] == 0xC2 && (at[1] & 0xE0) == 0x80;
  return is_wide || iscntrl((unsigned char)*at);
}

/* With spaces for control characters, which would break an answer's lines or steer a terminal. */
static void print_text(text shown, char after) {
  const char* end = shown.bytes + shown.size;
  for (const char* at = shown.bytes; at < end; ++at) {
    const bool replaced = is_control(at, end);
    putchar(replaced ? ' ' : *at);
    if (replaced && (unsigned char)*at == 0xC2) ++at;
  }
  putchar(after);
}

const char* print_top(recommender* self, int k) {
  ranking list;
  const char* problem = recommender_top(self, k, &list);
  for (int i = 0; !problem && i < list.count; ++i) {
    print_text(catalog_id(&self->items, list.best[i].which), '\t');
    printf("%.4f\t", list.best[i].score);
    print_text(catalog_title(&self->items, list.best[i].which), '\n');
  }
  return problem;
}

/* Gives the text up to the first of `ends`, without spaces around it, and moves `rest` past it. */
static char* cut(char** rest, const char* ends) {
  char* part = *rest + strspn(*rest, " \t\r\n");
  char* end = part + strcspn(part, ends);
  *rest = *end ? end + 1 : end;
  while (end > part && isspace((unsigned char)end[-1])) --end;
  *end = '\0';
  return part;
}

static const char* find(session* self, const char* id, item* found) {
  *found = catalog_find(&self->model->items, text_of(id));
  if (*found != NO_ITEM) return NULL;
  snprintf(self->message, sizeof self->message, "no item has the id \"%s\"", id);
  return self->message;
}

static const char* save(session* self) {
  const char* problem = recommender_save(self->model, self->checkpoint);
  if (!problem) self->unsaved = 0;
  return problem;
}

static const char* note_change(session* self) {
  const char* problem = ++self->unsaved >= self->save_every ? save(self) : NULL;
  if (!problem) return NULL;
  snprintf(self->message, sizeof self->message, "done, but not saved: %s", problem);
  return self->message;
}

static const char* top(session* self, const char* digits) {
  const long k = *digits ? parse_count(digits, MAX_TOP) : 10;
  return k ? print_top(self->model, (int)k) : "top takes a number from 1 to 100";
}

static const char* learn(session* self, const char* id, verdict said) {
  item subject;
  const char* problem = find(self, id, &subject);
  if (!problem) problem = recommender_learn(self->model, subject, said);
  return problem ? problem : note_change(self);
}

static const char* add(session* self, char* rest) {
  const char* id = cut(&rest, "|");
  const char* problem = NULL;
  item similar[MAX_SIMILAR];
  int count = 0;
  while (!problem && *rest && count < MAX_SIMILAR) {
    problem = find(self, cut(&rest, "|"), &similar[count++]);
  }
  if (problem) return problem;
  if (!*id || count == 0 || *rest) return "write add ID | SIMILAR, with 1 to 8 similar items";
  for (const char *at = id, *end = id + strlen(id); at < end; ++at) {
    if (is_control(at, end)) return "an id holds no tab, line break or other control character";
  }
  problem = recommender_add(self->model, id, similar, count);
  return problem ? problem : note_change(self);
}

static const char* status(const session* self) {
  const catalog* items = &self->model->items;
  printf("items\t%" PRId32 "\n", items->base_count);
  printf("added\t%" PRId32 "\n", items->added_count);
  printf("seen\t%" PRId64 "\n", items->seen.count + items->added_seen.count);
  printf("feedback\t%" PRId64 "\n", self->model->feedback_count);
  printf("unsaved\t%ld\n", self->unsaved);
  printf("peak bytes\t%" PRId64 "\n", stw_memory_count(STW_PEAK_BYTES));
  printf("allocations\t%" PRId64 "\n", stw_memory_count(STW_SYSTEM_ALLOCATIONS));
  return NULL;
}

static const char* obey(session* self, char* verb, char* rest) {
  for (char* at = verb; *at; ++at) *at = (char)tolower((unsigned char)*at);
  if (strcmp(verb, "top") == 0) return top(self, rest);
  if (strcmp(verb, "like") == 0) return learn(self, rest, LIKE);
  if (strcmp(verb, "dislike") == 0) return learn(self, rest, DISLIKE);
  if (strcmp(verb, "skip") == 0) return learn(self, rest, SKIP);
  if (strcmp(verb, "add") == 0) return add(self, rest);
  if (strcmp(verb, "save") == 0 && !*rest) return save(self);
  if (strcmp(verb, "status") == 0 && !*rest) return status(self);
  return "the commands are top [K], like ID, dislike ID, skip ID, add ID | SIMILAR, save, status";
}

/* False at the end of the input. A line that is too long, or no text, is read to its end. */
static bool read_line(char* line, const char** problem) {
  int length = 0, next;
  while ((next = getchar()) != '\n' && next != EOF) {
    if (next == '\0') *problem = "a zero byte is not text";
    if (length < MAX_LINE_BYTES) {
      line[length++] = (char)next;
    } else {
      *problem = "a line has at most 2048 bytes";
    }
  }
  line[length] = '\0';
  return next != EOF || length > 0;
}

bool serve(recommender* model, const char* checkpoint, long save_every) {
  session self = {model, checkpoint, save_every, 0, ""};
  char line[MAX_LINE_BYTES + 1];
  bool all_worked = true;
  for (const char* problem = NULL; read_line(line, &problem); problem = NULL) {
    char* rest = strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line; /* a byte-order mark */
    char* verb = cut(&rest, " \t");
    if (!problem && !*verb) continue;
    if (!problem) problem = obey(&self, verb, cut(&rest, ""));
    if (problem) {
      fputs("error: ", stdout);
      print_text(text_of(problem), '\n');
    } else {
      puts("ok");
    }
    if (fflush(stdout) != 0 || problem) all_worked = false;
  }
  const char* problem = self.unsaved > 0 ? save(&self) : NULL;
  if (problem) fprintf(stderr, "error: %s\n", problem);
  return all_worked && !problem;
}
