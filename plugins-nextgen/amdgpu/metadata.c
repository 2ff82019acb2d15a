#include "plugins-nextgen/amdgpu/metadata.h"

#include "plugins-nextgen/amdgpu/msgpack.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

enum { NOTE_METADATA = 32, NOTE_ALIGNMENT = 4, MAX_SEGMENT_SIZE = 1 << 24 };

static const char note_owner[] = "AMDGPU";
static const char implicit_prefix[] = "hidden_";

static const char *const implicit_names[RR_IMPLICIT_COUNT] = {
    "hidden_block_count_x", "hidden_block_count_y",    "hidden_block_count_z",
    "hidden_group_size_x",  "hidden_group_size_y",     "hidden_group_size_z",
    "hidden_remainder_x",   "hidden_remainder_y",      "hidden_remainder_z",
    "hidden_grid_dims",     "hidden_dynamic_lds_size",
};

static uint32_t read_size(rr_msgpack *reader) {
  return (uint32_t)rr_msgpack_number(reader, MAX_SEGMENT_SIZE);
}

static void read_argument(rr_msgpack *reader, rr_amdgpu_layout *kernel) {
  rr_amdgpu_field field = {0};
  rr_msgpack_string kind = {"", 0};
  for (uint64_t pairs = rr_msgpack_map(reader); pairs > 0 && !reader->failed; pairs--) {
    rr_msgpack_string key = rr_msgpack_text(reader);
    if (rr_msgpack_is(key, ".offset"))
      field.offset = read_size(reader);
    else if (rr_msgpack_is(key, ".size"))
      field.size = read_size(reader);
    else if (rr_msgpack_is(key, ".value_kind"))
      kind = rr_msgpack_text(reader);
    else
      rr_msgpack_skip(reader);
  }
  for (int i = 0; i < RR_IMPLICIT_COUNT; i++)
    if (rr_msgpack_is(kind, implicit_names[i]))
      kernel->implicit[i] = field;
  kind.length = rr_min(kind.length, strlen(implicit_prefix));
  if (!rr_msgpack_is(kind, implicit_prefix))
    kernel->explicit_size = (uint32_t)rr_max(kernel->explicit_size, field.offset + field.size);
}

static rr_status read_name(rr_msgpack *reader, char **name) {
  rr_msgpack_string string = rr_msgpack_text(reader);
  free(*name);
  *name = strndup(string.text, string.length);
  return *name ? RR_OK : RR_OUT_OF_MEMORY();
}

static rr_status read_kernel_entry(rr_msgpack *reader, rr_amdgpu_layout *kernel) {
  rr_msgpack_string key = rr_msgpack_text(reader);
  if (rr_msgpack_is(key, ".name"))
    return read_name(reader, &kernel->name);
  if (rr_msgpack_is(key, ".symbol"))
    return read_name(reader, &kernel->symbol);
  if (rr_msgpack_is(key, ".args"))
    for (uint64_t count = rr_msgpack_array(reader); count > 0 && !reader->failed; count--)
      read_argument(reader, kernel);
  else if (rr_msgpack_is(key, ".kernarg_segment_size"))
    kernel->segment_size = read_size(reader);
  else if (rr_msgpack_is(key, ".group_segment_fixed_size"))
    kernel->group_size = read_size(reader);
  else if (rr_msgpack_is(key, ".private_segment_fixed_size"))
    kernel->private_size = read_size(reader);
  else if (rr_msgpack_is(key, ".max_flat_workgroup_size"))
    kernel->max_threads = read_size(reader);
  else if (rr_msgpack_is(key, ".uses_dynamic_stack"))
    kernel->has_dynamic_stack = rr_msgpack_boolean(reader);
  else
    rr_msgpack_skip(reader);
  return RR_OK;
}

static bool is_sound(const rr_amdgpu_layout *kernel) {
  for (int i = 0; i < RR_IMPLICIT_COUNT; i++) {
    rr_amdgpu_field field = kernel->implicit[i];
    if (field.size > sizeof(uint64_t) || field.offset + field.size > kernel->segment_size)
      return false;
  }
  return kernel->name && kernel->symbol && kernel->explicit_size <= kernel->segment_size;
}

static rr_status read_kernels(rr_msgpack *reader, rr_amdgpu_metadata *metadata) {
  for (uint64_t count = rr_msgpack_array(reader); count > 0 && !reader->failed; count--) {
    RR_TRY(RR_PUSH(&metadata->kernels, (rr_amdgpu_layout){0}));
    rr_amdgpu_layout *kernel = &metadata->kernels.items[metadata->kernels.count - 1];
    for (uint64_t pairs = rr_msgpack_map(reader); pairs > 0 && !reader->failed; pairs--)
      RR_TRY(read_kernel_entry(reader, kernel));
    reader->failed |= !is_sound(kernel);
  }
  return RR_OK;
}

static rr_status read_document(const uint8_t *bytes, size_t size, rr_amdgpu_metadata *metadata) {
  rr_msgpack reader = {.next = bytes, .left = size};
  for (uint64_t pairs = rr_msgpack_map(&reader); pairs > 0 && !reader.failed; pairs--) {
    rr_msgpack_string key = rr_msgpack_text(&reader);
    if (rr_msgpack_is(key, "amdhsa.kernels")) {
      RR_TRY(read_kernels(&reader, metadata));
    } else if (rr_msgpack_is(key, "amdhsa.target")) {
      rr_msgpack_string target = rr_msgpack_text(&reader);
      snprintf(metadata->target, sizeof metadata->target, "%.*s",
               (int)rr_min(target.length, sizeof metadata->target - 1), target.text);
    } else {
      rr_msgpack_skip(&reader);
    }
  }
  if (reader.failed)
    return RR_FAIL(RR_ERR_DAMAGED, "the code object's metadata is damaged near byte %zu of %zu",
                   size - reader.left, size);
  return RR_OK;
}

rr_status rr_amdgpu_metadata_read(const void *notes, size_t size, rr_amdgpu_metadata *metadata) {
  const uint8_t *bytes = notes;
  Elf64_Nhdr header;
  for (uint64_t at = 0; at + sizeof header <= size;) {
    memcpy(&header, bytes + at, sizeof header);
    uint64_t owner = at + sizeof header;
    uint64_t body = owner + rr_round_up(header.n_namesz, NOTE_ALIGNMENT);
    if (body + header.n_descsz > size)
      return RR_FAIL(RR_ERR_DAMAGED, "a note of the code object runs past the end of its section");
    if (header.n_type == NOTE_METADATA && header.n_namesz == sizeof note_owner &&
        memcmp(bytes + owner, note_owner, sizeof note_owner) == 0)
      RR_TRY(read_document(bytes + body, header.n_descsz, metadata));
    at = body + rr_round_up(header.n_descsz, NOTE_ALIGNMENT);
  }
  return RR_OK;
}

void rr_amdgpu_metadata_clear(rr_amdgpu_metadata *metadata) {
  RR_EACH (kernel, &metadata->kernels) {
    free(kernel->name);
    free(kernel->symbol);
  }
  RR_CLEAR(&metadata->kernels);
}
