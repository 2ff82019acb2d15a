#include "base/text.h"
#include "plugins-nextgen/common/replayer/journal/placed_stretch.h"
#include "recording/journal/journal_writer.h"
#include "test/unit/check.h"
#include "test/unit/sample.h"

/* A journal whose keyframe has no allocation, and which then makes two. */
static void open_journal(bool arena_is_drivers, rr_address first, rr_address second,
                         rr_journal *journal) {
  const char *directory = temporary_directory();
  sample_launch sample;
  CHECK_OK(sample_create(directory, &sample));
  CHECK_OK(sample_publish(&sample));
  rr_launch keyframe = sample.launch;
  keyframe.before = keyframe.after = keyframe.variables = (rr_list){0};
  keyframe.arena_size = 0;
  keyframe.arena_is_drivers = arena_is_drivers;
  rr_blob manifest;
  rr_journal_writer *writer;
  CHECK_OK(rr_journal_store_manifest(sample.writer, &keyframe, &manifest));
  sample.launch.store = keyframe.store; /* which storing has replaced */
  CHECK_OK(rr_journal_create(sample.writer, &keyframe, &writer));
  CHECK_OK(rr_journal_add_keyframe(writer, &manifest));
  CHECK_OK(rr_journal_add(writer, &(rr_step){.kind = RR_STEP_ALLOCATE, .memory = {first, 8}}));
  CHECK_OK(rr_journal_add(writer, &(rr_step){.kind = RR_STEP_ALLOCATE, .memory = {second, 8}}));
  rr_journal_writer_close(writer);
  char *name = rr_format("%s.%u" RR_JOURNAL_SUFFIX, keyframe.store, keyframe.device);
  CHECK_OK(rr_journal_open(path_in(directory, name), journal));
  free(name);
  sample_clear(&sample);
}

static void check_refused(bool arena_is_drivers, rr_address first, rr_address second) {
  rr_journal journal;
  rr_placed_stretch placed = {0};
  open_journal(arena_is_drivers, first, second, &journal);
  CHECK_FAILS(rr_place_stretch(&placed, &journal, 0), RR_ERR_DAMAGED, "cannot hold the allocation");
  rr_placed_stretch_clear(&placed);
  rr_journal_close(&journal);
}

static void allocations_that_no_arena_could_hold_are_damage(void) {
  check_refused(false, SAMPLE_ARENA, SAMPLE_ARENA + RR_TIB);
  check_refused(false, SAMPLE_ARENA, SAMPLE_ARENA - RR_MIB);
  check_refused(true, SAMPLE_ARENA, SAMPLE_ARENA + RR_TIB);
  check_refused(true, SAMPLE_ARENA, SAMPLE_ARENA - RR_TIB);
}

int main(void) {
  RUN(allocations_that_no_arena_could_hold_are_damage);
}
