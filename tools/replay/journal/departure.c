#include "tools/replay/journal/departure.h"

#include "base/file.h"
#include "plugins-nextgen/common/replayer/journal/live_outline.h"
#include "tools/cli/output.h"

#include <inttypes.h>

/* How often the launches in doubt are replayed to see whether they agree with themselves. */
enum { REPLAYS = 4 };

typedef enum cause { CAUSE_VARIES, CAUSE_UNSEEN_WRITE, CAUSE_UNKNOWN, CAUSE_HEAP } cause;

typedef struct inquiry {
  rr_playback *playback;
  const rr_window *window;
  uint64_t confirmed; /* the launches after this one are in doubt, up to the departure */
  rr_departure departure;
  uint64_t guesses;
  char variable[RR_PLACE_NAME_SIZE];
  rr_digests memory;        /* all of it */
  RR_ARRAY(rr_hash) states; /* after each launch in doubt, in the first replay of them */
  uint64_t varies_at;       /* the position of a launch that differs from itself, or 0 */
  bool is_written;          /* the replay changes the memory that departs */
} inquiry;

static rr_status digest_memory(inquiry *self, rr_hash *state) {
  const rr_placed_stretch *placed = &self->playback->placed;
  self->memory.count = 0;
  RR_EACH (range, &placed->room) {
    RR_TRY(RR_PUSH(&self->memory,
                   (rr_digest){.address = range->address, .size = range->content.size}));
  }
  RR_TRY(rr_playback_settle(self->playback));
  RR_TRY(rr_placed_digest(placed, &self->memory));
  *state = rr_hash_bytes(self->memory.items, self->memory.count * sizeof *self->memory.items);
  return RR_OK;
}

static rr_status digest_departing(const inquiry *self, rr_hash *hash) {
  rr_digest digest = self->departure.expected;
  RR_TRY(rr_playback_settle(self->playback));
  RR_TRY(rr_placed_digest(&self->playback->placed, &(rr_digests){&digest, 1, 1}));
  *hash = digest.hash;
  return RR_OK;
}

/* The next step is a launch, whose names are tried. */
static rr_status name_variable(inquiry *self) {
  rr_live_outline outline = {0};
  rr_status status = rr_playback_settle(self->playback);
  if (status == RR_OK)
    status = rr_live_outline_open(&outline, self->playback);
  if (status == RR_OK && rr_ranges_find(&outline.ranges, self->departure.expected.address)) {
    rr_place place;
    rr_recording_place(&outline.recording, self->departure.expected.address, &place);
    memcpy(self->variable, place.name, sizeof self->variable);
  }
  rr_live_outline_close(&outline);
  return status;
}

static rr_status replay_launch(inquiry *self, uint64_t position) {
  rr_playback *playback = self->playback;
  size_t index = position - self->confirmed - 1;
  bool is_first = index == self->states.count;
  RR_TRY(rr_playback_seek(playback, position));
  if (is_first && position == self->departure.position)
    RR_TRY(name_variable(self));
  RR_TRY(rr_playback_advance(playback));
  rr_hash state;
  RR_TRY(digest_memory(self, &state));
  if (is_first)
    return RR_PUSH(&self->states, state);
  self->varies_at = rr_same_hash(state, self->states.items[index]) ? 0 : position;
  return RR_OK;
}

/* Goes to just after the check that was last met, with the names of the launch before that. */
static rr_status rewind_to_doubt(inquiry *self) {
  rr_playback *playback = self->playback;
  RR_TRY(rr_playback_begin(playback, playback->journal, playback->stretch));
  if (self->confirmed) {
    RR_TRY(rr_playback_seek(playback, self->confirmed));
    if (self->confirmed == self->departure.position)
      RR_TRY(name_variable(self));
    RR_TRY(rr_playback_advance(playback));
  }
  return rr_playback_confirm(playback);
}

static void start_from_departure(inquiry *self) {
  self->confirmed = self->playback->confirmed;
  self->departure = self->playback->departure;
  self->states.count = 0;
  snprintf(self->variable, sizeof self->variable, "the memory at 0x%" PRIx64,
           self->departure.expected.address);
}

static rr_status replay_doubt(inquiry *self) {
  rr_playback *playback = self->playback;
  RR_TRY(rewind_to_doubt(self));
  if (playback->confirmed < self->confirmed) { /* what was met before is not now, so look there */
    start_from_departure(self);
    return RR_OK;
  }
  rr_hash before, after;
  RR_TRY(digest_departing(self, &before));
  for (uint64_t i = self->confirmed + 1; i <= self->departure.position && !self->varies_at; i++)
    RR_TRY(replay_launch(self, i));
  RR_TRY(digest_departing(self, &after));
  self->is_written = !rr_same_hash(before, after);
  return RR_OK;
}

/* A regular expression for the launch's kernel, as a word of the shell. */
static json_t *pattern_json(const rr_launch *launch) {
  const char *file = launch->lambda.function ? launch->lambda.file : launch->file;
  const char *name = file ? rr_file_name(file) : launch->kernel;
  char pattern[2 * strlen(name) + 16];
  size_t length = 0;
  for (pattern[length++] = '^'; *name; pattern[length++] = *name++)
    if (strchr(".[]{}()\\*+?^$|", *name))
      pattern[length++] = '\\';
  uint32_t line = launch->lambda.function ? launch->lambda.line : launch->line;
  snprintf(pattern + length, sizeof pattern - length, file ? ":%" PRIu32 "$" : "$", line);
  char *word = rr_shell_word(pattern);
  json_t *result = rr_json_text(word);
  free(word);
  return result;
}

static void explain_cause(const inquiry *self, cause found, const char *culprit, FILE *text) {
  if (found == CAUSE_VARIES) {
    json_t *pattern = rr_launch_at(self->window, self->varies_at, pattern_json, NULL);
    rr_print_line(text,
                  "%s differs from itself when it is run again, as a kernel with floating-point "
                  "atomics or a race does",
                  culprit);
    rr_print_line(
        text,
        "to keep its output, record with: omp-rr record --journal --keep-output %s -- PROGRAM",
        json_is_string(pattern) ? json_string_value(pattern) : "KERNEL");
    json_decref(pattern);
  } else if (found == CAUSE_HEAP) {
    rr_print_line(text, "kernels keep memory from malloc on the device, which a replay rebuilds "
                        "only if it gets the same addresses; here it may not have");
  } else if (found == CAUSE_UNSEEN_WRITE) {
    rr_print_line(text, "no step of the journal changes it there, so it had a write that no hook "
                        "saw, such as one by RDMA or through a device pointer on the host");
  } else {
    rr_print_line(
        text,
        "%d more replays agree with each other, so the cause is a write that no hook saw, such as "
        "one by RDMA, or else a kernel that reads what no recording holds, such as the time",
        REPLAYS);
  }
}

static rr_status report(const inquiry *self, cause found, json_t **result) {
  static const char *const names[] = {"varies", "unseen-write", "unknown", "device-malloc"};
  char *lines = NULL;
  size_t size;
  FILE *text = open_memstream(&lines, &size);
  if (!text)
    return RR_OUT_OF_MEMORY();
  rr_label after, by, culprit;
  *result =
      json_pack("{ss so so so so}", "cause", names[found], "variable", rr_json_text(self->variable),
                "after", rr_launch_at(self->window, self->confirmed, rr_launch_json, &after), "by",
                rr_launch_at(self->window, self->departure.position, rr_launch_json, &by), "launch",
                rr_launch_at(self->window, self->varies_at, rr_launch_json, &culprit));
  rr_print_line(text, "%s is not what was recorded after %s", self->variable, by.text);
  if (self->confirmed < self->departure.position)
    rr_print_line(text, "all was as recorded after %s", after.text);
  explain_cause(self, found, culprit.text, text);
  if (self->guesses && found == CAUSE_UNKNOWN)
    rr_print_guesses(text, "or ", self->guesses, "");
  json_object_set_new(*result, "guesses", rr_json_count(self->guesses));
  json_object_set_new(*result, "explanation", rr_json_text(fclose(text) == 0 ? lines : NULL));
  free(lines);
  return RR_OK;
}

rr_status rr_explain_departure(rr_playback *playback, const rr_window *window, json_t **result) {
  inquiry self = {.playback = playback, .window = window, .guesses = playback->placed.guesses};
  start_from_departure(&self);
  rr_status status = RR_OK;
  /* A keyframe does not put the heap back, so another replay would not be the same one. */
  for (int i = 0; i < REPLAYS && status == RR_OK && !self.varies_at && !window->uses_heap; i++)
    status = replay_doubt(&self);
  cause found = self.is_written ? CAUSE_UNKNOWN : CAUSE_UNSEEN_WRITE;
  if (self.varies_at || window->uses_heap)
    found = self.varies_at ? CAUSE_VARIES : CAUSE_HEAP;
  if (status == RR_OK)
    status = report(&self, found, result);
  RR_CLEAR(&self.memory);
  RR_CLEAR(&self.states);
  return status;
}
