/* The metadata note of an AMD code object. */
#include "plugins-nextgen/amdgpu/metadata.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

static void check_layout(const rr_amdgpu_layout *layout) {
  CHECK(layout->name && layout->symbol && layout->explicit_size <= layout->segment_size);
  for (size_t i = 0; i < RR_IMPLICIT_COUNT; i++) {
    rr_amdgpu_field field = layout->implicit[i];
    CHECK(field.size <= sizeof(uint64_t));
    CHECK(!field.size || (uint64_t)field.offset + field.size <= layout->segment_size);
  }
}

bool fuzz_one(const uint8_t *data, size_t size) {
  rr_amdgpu_metadata metadata = {0};
  bool is_accepted =
      rr_amdgpu_metadata_read(data, size, &metadata) == RR_OK && metadata.kernels.count;
  CHECK(memchr(metadata.target, 0, sizeof metadata.target));
  for (size_t i = 0; is_accepted && i < metadata.kernels.count; i++)
    check_layout(&metadata.kernels.items[i]);
  rr_amdgpu_metadata_clear(&metadata);
  return is_accepted;
}
