/* A recording that the first release made opens whole, with the values of test/fixtures/scale.c. */
#include "recording/recording.h"
#include "test/unit/check.h"

#include <string.h>

enum { LENGTH = 20000, FIRST = 100, COUNT = 16 };

static rr_recording recording;

static void read_variable(const char *name, rr_type type, const rr_ranges *ranges, void *data,
                          uint64_t size) {
  rr_place place;
  CHECK_OK(rr_recording_find_place(&recording, name, &place));
  CHECK_EQUAL(place.type, type);
  CHECK_EQUAL(place.size, size);
  CHECK_OK(rr_recording_read(&recording, ranges, place.address, data, size));
}

static void the_launch_is_described(void) {
  const rr_launch *launch = &recording.launch;
  CHECK_TEXT(launch->function, "main");
  CHECK_TEXT(launch->file, "scale.c");
  CHECK_TEXT(launch->backend, "host");
  CHECK(launch->line == 20 && launch->mode == RR_MODE_HOST && launch->trip_count == COUNT);
  CHECK(launch->finished && launch->has_output && launch->arguments.count == 4);
  CHECK_EQUAL(rr_settings_get(&launch->settings, "threads", 0), 1);
  const rr_argument *y = &launch->arguments.items[1], *factor = &launch->arguments.items[2];
  CHECK_EQUAL(y->anchor - rr_argument_word(launch, y), FIRST * sizeof(double));
  CHECK_TEXT(factor->name, "factor");
  CHECK_EQUAL(rr_argument_word(launch, factor), 0x3fe0000000000000); /* 0.5 */
  void *code;
  CHECK_OK(rr_blob_load(recording.store, &launch->images.items[0].code, &code));
  CHECK(memmem(code, launch->images.items[0].code.size, launch->kernel, strlen(launch->kernel)));
  free(code);
}

static void memory_has_the_programs_values(void) {
  static int x[LENGTH];
  double y[COUNT];
  int launches;
  for (int is_after = 0; is_after < 2; is_after++) {
    const rr_ranges *ranges = is_after ? &recording.after : &recording.before;
    read_variable("x", RR_TYPE_I32, ranges, x, sizeof x);
    read_variable("y", RR_TYPE_F64, ranges, y, sizeof y);
    read_variable("launches", RR_TYPE_I32, ranges, &launches, sizeof launches);
    for (int i = 0; i < LENGTH; i++)
      CHECK_EQUAL(x[i], i % 10);
    for (int i = 0; i < COUNT; i++)
      CHECK(y[i] == (is_after ? 0.5 * ((LENGTH - 1 - i) % 10) : 0));
    CHECK_EQUAL(launches, is_after ? 42 : 40);
  }
}

int main(void) {
  rr_paths paths = {0};
  CHECK_OK(rr_find_launches(RR_FIXTURES "/format-1", &paths));
  CHECK_EQUAL(paths.count, 1);
  CHECK_OK(rr_recording_open(paths.items[0], &recording));
  RUN(the_launch_is_described);
  RUN(memory_has_the_programs_values);
  rr_recording_close(&recording);
  rr_paths_clear(&paths);
}
