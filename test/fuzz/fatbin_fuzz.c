/* A fat binary, and PTX text. */
#include "plugins-nextgen/cuda/fatbin.h"
#include "plugins-nextgen/cuda/ptx.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

enum { HEADER_SIZE = 16, SIZE_OFFSET = 8 };

static rr_status check_name(void *context, const char *name) {
  CHECK(*name && strstr(context, name));
  return RR_OK;
}

/* The driver's interface gives no size, so a fat binary's header is trusted: make it true. */
static bool extract(char *fatbin, size_t size) {
  if (size < HEADER_SIZE || !rr_is_fatbin(fatbin))
    return false;
  memset(fatbin + SIZE_OFFSET, 0, sizeof(uint64_t));
  if (rr_fatbin_size(fatbin) > size)
    return false;
  uint64_t entries_size = size - rr_fatbin_size(fatbin);
  memcpy(fatbin + SIZE_OFFSET, &entries_size, sizeof entries_size);
  void *code;
  size_t code_size;
  if (rr_fatbin_extract(fatbin, 90, &code, &code_size) != RR_OK)
    return false;
  fuzz_touch(code, code_size);
  free(code);
  return true;
}

bool fuzz_one(const uint8_t *data, size_t size) {
  char *text = fuzz_text(data, size);
  CHECK_OK(rr_ptx_visit_variables(text, check_name, text));
  bool is_accepted = extract(text, size);
  free(text);
  return is_accepted;
}
