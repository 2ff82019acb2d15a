/* A copy of a launch stands alone, and lacks just what its filter took. */
#include "recording/copy.h"
#include "test/unit/check.h"
#include "test/unit/sample.h"

static rr_recording copy;

static void copy_sample(const rr_copy_filter *filter) {
  sample_launch sample;
  CHECK_OK(sample_create(temporary_directory(), &sample));
  rr_attachment attachments[] = {
      {SAMPLE_X, SAMPLE_Y}, {SAMPLE_X + RR_CHUNK_SIZE, SAMPLE_Y}, {SAMPLE_COUNTER, SAMPLE_X}};
  CHECK_OK(rr_list_store(sample.writer, attachments, 3, sizeof *attachments,
                         &sample.launch.attachments));
  rr_recording source;
  char *path;
  CHECK_OK(rr_recording_open(sample_finish(&sample), &source));
  CHECK_OK(rr_recording_copy(&source, filter, temporary_directory(), &path, NULL));
  CHECK_OK(rr_store_remove(source.launch.directory, source.launch.store));
  rr_recording_close(&source);
  CHECK_OK(rr_recording_open(path, &copy));
  free(path);
}

static bool is_zeroed(rr_address address, bool is_after) {
  char bytes[SAMPLE_Y_SIZE];
  CHECK_OK(rr_recording_read(&copy, is_after ? &copy.after : &copy.before, address, bytes,
                             sizeof bytes));
  return rr_is_zero(bytes, sizeof bytes);
}

static void a_plain_copy_has_everything(void) {
  copy_sample(NULL);
  RR_EACH (range, &copy.before) {
    sample_check_memory(&copy, range->address, range->content.size, false);
    sample_check_memory(&copy, range->address, range->content.size, true);
  }
  void *code;
  CHECK_OK(rr_blob_load(copy.store, &copy.launch.images.items[0].code, &code));
  CHECK_TEXT(code, "\177ELF");
  free(code);
  CHECK(copy.before.count == 3 && copy.attachments.count == 3 && !copy.launch.reachable_only);
  CHECK_TEXT(copy.variables.items[0].name, "y");
  rr_recording_close(&copy);
}

static bool is_x(void *context, const rr_range *range) {
  (void)context;
  return range->address == SAMPLE_X;
}

static void an_omitted_range_keeps_its_place(void) {
  copy_sample(&(rr_copy_filter){.omit_range = is_x});
  char byte;
  CHECK_FAILS(rr_recording_read(&copy, &copy.before, SAMPLE_X, &byte, 1), RR_ERR_INVALID,
              "left out");
  CHECK_EQUAL(copy.after.items[0].content.size, SAMPLE_X_SIZE);
  CHECK(copy.launch.reachable_only && copy.attachments.count == 1);
  sample_check_memory(&copy, SAMPLE_Y, SAMPLE_Y_SIZE, true);
  rr_recording_close(&copy);
}

static bool is_first_of_device(void *context, const rr_range *range, uint64_t index) {
  (void)context;
  return range->kind == RR_RANGE_DEVICE && index == 0;
}

static void a_zeroed_chunk_keeps_what_the_kernel_wrote(void) {
  copy_sample(&(rr_copy_filter){.zero_chunk = is_first_of_device});
  CHECK(is_zeroed(SAMPLE_X, false) && is_zeroed(SAMPLE_X, true) && is_zeroed(SAMPLE_Y, false));
  sample_check_memory(&copy, SAMPLE_X + RR_CHUNK_SIZE, RR_CHUNK_SIZE, false);
  sample_check_memory(&copy, SAMPLE_Y, SAMPLE_Y_SIZE, true);
  CHECK_EQUAL(copy.attachments.count, 2);
  CHECK_EQUAL(copy.attachments.items[0].slot, SAMPLE_X + RR_CHUNK_SIZE);
  rr_recording_close(&copy);
}

int main(void) {
  RUN(a_plain_copy_has_everything);
  RUN(an_omitted_range_keeps_its_place);
  RUN(a_zeroed_chunk_keeps_what_the_kernel_wrote);
}
