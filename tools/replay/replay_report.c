#include "tools/replay/replay_report.h"

#include "tools/cli/comparison_report.h"
#include "tools/cli/output.h"
#include "tools/replay/stray_report.h"

#include <inttypes.h>

static const rr_wording sides = {.left = "recorded", .right = "replayed"};

static rr_outcome trial_outcome(const rr_replay *replay, const rr_trial *trial) {
  if (!replay->request->verify)
    return RR_OUTCOME_REPLAYED;
  return trial->mismatches ? RR_OUTCOME_DIFFERS : RR_OUTCOME_VERIFIED;
}

rr_outcome rr_replay_outcome(const rr_replay *replay, rr_status status) {
  return status == RR_OK ? trial_outcome(replay, &replay->trial) : rr_outcome_of_error(status);
}

void rr_replay_print_warnings(const rr_replay *replay, const char *prefix, FILE *stream) {
  const rr_launch *launch = &replay->recording.launch;
  for (size_t i = 0; i < launch->gaps.count; i++)
    rr_print_line(stream, "%snot captured: %s", prefix, launch->gaps.items[i].detail);
  if (rr_launch_is_unfinished(launch))
    rr_print_line(stream, "%sthe program ended while this kernel ran", prefix);
  for (size_t i = 0; rr_replay_runs_rebuild(replay) && rr_rebuild_doubt(&replay->rebuild, i); i++)
    rr_print_line(stream, "%s%s", prefix, rr_rebuild_doubt(&replay->rebuild, i));
}

static rr_moves moves(const rr_replay *replay) {
  return replay->bound.stage ? replay->stage.placement.moves : (rr_moves){0};
}

void rr_replay_print_moves(const rr_replay *replay, const char *prefix, FILE *stream) {
  rr_moves all = moves(replay);
  RR_EACH (move, &all) {
    rr_print_line(stream,
                  "%s%s relocated from 0x%" PRIx64 " to 0x%" PRIx64 " (%" PRIu64 " guess%s%s)",
                  prefix, move->what, move->from, move->to, replay->bound.guesses,
                  rr_plural(replay->bound.guesses, "es"), all.count > 1 ? " in all" : "");
  }
}

static void print_consistency(const rr_trial *trial, const char *prefix, FILE *stream) {
  size_t count = trial->times.count;
  if (count == 1)
    rr_print_line(stream, "%s--repetitions=3 would show whether the kernel varies from run to run",
                  prefix);
  else if (trial->varies)
    rr_print_line(stream,
                  "%sthe kernel differs from itself between repetitions (a race, atomics or a "
                  "clock?); %u of %zu differ from the recording, first number %u",
                  prefix, trial->mismatches, count, trial->first_mismatch);
  else
    rr_print_line(stream, "%sall %zu repetitions agree with each other, but not with the recording",
                  prefix, count);
}

/* Names a word in memory that was guessed at, with its type if it has one. */
static rr_path first_guess(const rr_replay *replay) {
  rr_guesses guesses = rr_live_memory_guesses(&replay->stage.memory);
  rr_path text = {""}, path;
  if (!guesses.count)
    return text;
  rr_place place;
  rr_recording_place(&replay->recording, guesses.first, &place);
  rr_leaf leaf = rr_place_leaf(replay->recording.types, &place, guesses.first, 0, &path);
  rr_path_append(&text, "%s", replay->bound.guesses > 1 ? ", such as" : ":");
  if (leaf.scalar)
    rr_path_append(&text, " %s, of type %s", path.text, rr_type_names[leaf.scalar]);
  else
    rr_path_append(&text, " byte offset %" PRIu64 " of %s", guesses.first - place.address,
                   place.name);
  return text;
}

void rr_replay_print_mismatch(const rr_replay *replay, const char *prefix, FILE *stream) {
  char continuation[64];
  (void)snprintf(continuation, sizeof continuation, "%s  ", prefix);
  rr_wording wording = sides;
  wording.prefix = prefix;
  wording.continuation = continuation;
  rr_comparison_print(&replay->trial.comparison, &wording, stream);
  if (rr_comparison_matches(&replay->trial.comparison))
    return; /* only its stray writes failed it */
  print_consistency(&replay->trial, prefix, stream);
  if (replay->bound.guesses)
    rr_print_guesses(stream, prefix, replay->bound.guesses, first_guess(replay).text);
}

void rr_replay_print_strays(const rr_replay *replay, const char *prefix, FILE *stream) {
  rr_strays_print(&replay->trial.strays, &replay->recording, prefix, stream);
  if (replay->trial.strays.count && replay->original.strays.count)
    rr_print_line(stream, "%sthe original kernel also writes outside its allocations", prefix);
}

void rr_replay_print_tolerated(const rr_replay *replay, const char *prefix, FILE *stream) {
  const rr_trial *trial = &replay->trial;
  if (trial->tolerated)
    rr_print_line(stream, "%s%" PRIu64 " value%s within the tolerance, but not identical%s", prefix,
                  trial->tolerated, trial->tolerated == 1 ? " is" : "s are",
                  trial->varies ? "; the kernel differs from itself between repetitions" : "");
}

void rr_replay_print_excuses(const rr_replay *replay, const char *prefix, FILE *stream) {
  const rr_trial *trial = &replay->trial;
  if (!trial->mismatches)
    rr_excuses_print(&trial->excuses, !trial->tolerated, prefix, stream);
}

static double speedup(const rr_duel *duel) {
  return (double)rr_max(duel->baseline_ns, 1) / (double)rr_max(duel->challenger_ns, 1);
}

rr_text rr_speedup_text(double ratio) {
  rr_text text;
  (void)snprintf(text.text, sizeof text.text, ratio < 0.1 ? "%.2gx" : "%.2fx", ratio);
  return text;
}

static rr_label speed_text(const rr_replay *replay) {
  const rr_duel *duel = &replay->duel;
  rr_label text = {"one run each; --repetitions compares their speed"};
  if (replay->bound.build_is_recorded_code)
    text = (rr_label){"the same code"};
  else if (duel->is_faster || duel->is_slower)
    (void)snprintf(text.text, sizeof text.text, "speed-up %s", rr_speedup_text(speedup(duel)).text);
  else if (duel->pairs)
    (void)snprintf(text.text, sizeof text.text, "no difference beyond noise in %u pairs of runs",
                   duel->pairs);
  return text;
}

void rr_replay_print_images(const rr_replay *replay, const char *prefix, FILE *stream) {
  if (!replay->original.times.count || !replay->trial.times.count)
    return;
  const rr_duel *duel = &replay->duel;
  uint64_t former = duel->pairs ? duel->baseline_ns : rr_trial_median(&replay->original);
  uint64_t current = duel->pairs ? duel->challenger_ns : rr_trial_median(&replay->trial);
  rr_print_line(stream, "%sOriginal image: %10s, %s", prefix, rr_time_text(former).text,
                rr_outcome_names[trial_outcome(replay, &replay->original)]);
  rr_print_line(stream, "%sNew image:      %10s, %s (%s)", prefix, rr_time_text(current).text,
                rr_outcome_names[trial_outcome(replay, &replay->trial)], speed_text(replay).text);
}

static void add_trial(json_t *object, const rr_replay *replay, const rr_trial *trial) {
  json_t *times = json_array();
  for (size_t i = 0; i < trial->times.count; i++)
    json_array_append_new(times, rr_json_count(trial->times.items[i]));
  json_object_set_new(object, "times_ns", times);
  json_object_set_new(object, "time_ns",
                      trial->times.count ? rr_json_count(rr_trial_median(trial)) : json_null());
  json_object_set_new(object, "mismatches", rr_json_count(trial->mismatches));
  json_object_set_new(object, "varies", json_boolean(trial->varies));
  json_object_set_new(object, "tolerated", rr_json_count(trial->tolerated));
  rr_excuses_add_json(&trial->excuses, object);
  json_object_set_new(object, "stray_writes", rr_strays_json(&trial->strays, &replay->recording));
  json_object_set_new(object, "differences",
                      trial->mismatches ? rr_comparison_json(&trial->comparison, &sides)
                                        : json_array());
}

static json_t *moves_json(const rr_replay *replay) {
  json_t *array = json_array();
  rr_moves all = moves(replay);
  RR_EACH (move, &all) {
    json_array_append_new(array,
                          json_pack("{s:s, s:o, s:o}", "what", move->what, "from",
                                    rr_json_address(move->from), "to", rr_json_address(move->to)));
  }
  return array;
}

static json_t *duel_json(const rr_duel *duel) {
  return json_pack("{s:o, s:o, s:o, s:o, s:o}", "original_ns", rr_json_count(duel->baseline_ns),
                   "new_ns", rr_json_count(duel->challenger_ns), "noise_ns",
                   rr_json_count(duel->noise_ns), "pairs", rr_json_count(duel->pairs), "wins",
                   rr_json_count(duel->wins));
}

static void add_rebuild(json_t *report, const rr_replay *replay) {
  json_object_set_new(report, "new_kernel", rr_json_text(replay->rebuild.kernel));
  json_t *doubts = json_array();
  for (size_t i = 0; rr_replay_runs_rebuild(replay) && rr_rebuild_doubt(&replay->rebuild, i); i++)
    json_array_append_new(doubts, rr_json_text(rr_rebuild_doubt(&replay->rebuild, i)));
  json_object_set_new(report, "unchecked", doubts);
  if (!replay->original.times.count)
    return;
  json_t *original =
      json_pack("{s:s}", "status", rr_outcome_names[trial_outcome(replay, &replay->original)]);
  add_trial(original, replay, &replay->original);
  json_object_set_new(report, "original", original);
  const rr_duel *duel = &replay->duel;
  json_object_set_new(report, "duel", duel->pairs ? duel_json(duel) : json_null());
  json_object_set_new(report, "speedup",
                      duel->is_faster || duel->is_slower ? rr_json_real(speedup(duel))
                                                         : json_null());
}

json_t *rr_replay_json(const rr_replay *replay, const char *path, rr_outcome outcome,
                       const char *error) {
  const rr_launch *launch = &replay->recording.launch;
  json_t *report = json_object();
  if (replay->is_open) {
    rr_launch as_run = *launch;
    as_run.geometry = replay->geometry;
    json_object_update_new(report, rr_launch_json(&as_run));
  }
  json_object_set_new(report, "path", rr_json_text(path));
  json_object_set_new(report, "status", json_string(rr_outcome_names[outcome]));
  json_object_set_new(report, "verified", json_boolean(outcome == RR_OUTCOME_VERIFIED));
  json_object_set_new(report, "error", rr_json_text(error));
  if (!replay->is_open)
    return report;
  json_object_set_new(report, "recorded_time_ns", rr_recorded_time_json(launch));
  json_object_set_new(report, "replay_device",
                      replay->bound.stage ? json_integer(replay->bound.device->ordinal)
                                          : json_null());
  add_trial(report, replay, &replay->trial);
  json_object_set_new(report, "relocations", moves_json(replay));
  json_object_set_new(report, "guesses", rr_json_count(replay->bound.guesses));
  json_object_set_new(report, "gaps", rr_gaps_json(launch));
  if (replay->rebuild.kernel)
    add_rebuild(report, replay);
  return report;
}
