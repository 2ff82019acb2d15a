/* The whole pipeline on the host device, with our kernels and on the path for a device without. */
#include "base/os/pages.h"
#include "plugins-nextgen/common/memory/reach.h"
#include "plugins-nextgen/common/memory/snapshot.h"
#include "test/unit/check.h"

#include <string.h>

#define SLOT_SIZE (3 * RR_MIB)
enum { SLOTS = 6 };

static rr_device *device;
static char *memory;

typedef struct recorder {
  rr_store_writer *writer;
  rr_snapshotter snapshotter;
  rr_chunk_table table;
  rr_ranges ranges;
} recorder;

static recorder new_recorder(void) {
  recorder made = {0};
  CHECK_OK(rr_store_create(temporary_directory(), &(rr_store_options){0}, &made.writer));
  return made;
}

static void close_recorder(recorder *self) {
  rr_store_close(self->writer);
  rr_snapshotter_clear(&self->snapshotter);
  rr_chunk_table_clear(&self->table);
  RR_CLEAR(&self->ranges);
}

static void add_range(rr_ranges *ranges, const char *start, uint64_t size, rr_range_kind kind) {
  CHECK_OK(RR_PUSH(
      ranges, (rr_range){.address = rr_address_of(start), .kind = kind, .content.size = size}));
}

/* Checks that the snapshot holds what the memory does, and gives the bytes that it added. */
static uint64_t snapshot(recorder *self) {
  uint64_t size_before = rr_store_size(self->writer);
  rr_list list;
  CHECK_OK(rr_snapshot_take(&self->snapshotter, device, self->writer, &self->table, &self->ranges,
                            &list));
  rr_store_reader *reader;
  CHECK_OK(rr_store_open(rr_store_directory(self->writer), rr_store_name(self->writer), &reader));
  void *records;
  CHECK_OK(rr_list_load(reader, &list, sizeof(rr_range), &records));
  rr_ranges loaded = {records, list.count, list.count};
  CHECK_OK(rr_ranges_check(&loaded));
  CHECK_EQUAL(loaded.count, self->ranges.count);
  RR_EACH (range, &loaded) {
    void *data;
    CHECK_OK(rr_blob_load(reader, &range->content, &data));
    CHECK(memcmp(data, rr_pointer(range->address), range->content.size) == 0);
    free(data);
  }
  RR_CLEAR(&loaded);
  rr_store_release(reader);
  return rr_store_size(self->writer) - size_before;
}

static void change_something(void) {
  char *at = memory + random_below(SLOTS * SLOT_SIZE / RR_CHUNK_SIZE - 4) * RR_CHUNK_SIZE;
  switch (random_below(4)) {
  case 0:
    at[random_below(RR_CHUNK_SIZE)] ^= 1;
    break;
  case 1:
    memset(at, (int)random_below(2), 4 * RR_CHUNK_SIZE);
    break;
  case 2:
    memmove(at, memory + random_below(8) * RR_CHUNK_SIZE, 3 * RR_CHUNK_SIZE);
    break;
  default:
    random_fill(at, 2 * RR_CHUNK_SIZE);
  }
}

static void every_snapshot_holds_the_memory_of_its_moment(void) {
  recorder self = new_recorder();
  uint64_t sizes[SLOTS] = {0};
  random_fill(memory, SLOTS * SLOT_SIZE);
  for (unsigned round = 0; round < 16; round++) {
    sizes[random_below(SLOTS)] = random_below(4) ? random_below(SLOT_SIZE - 8) : 0;
    self.ranges.count = 0;
    for (size_t i = 0; i < SLOTS; i++) /* the last is pinned, at an odd address */
      if (sizes[i])
        add_range(&self.ranges, memory + i * SLOT_SIZE + (i == SLOTS - 1 ? 3 : 0), sizes[i],
                  i == SLOTS - 1 ? RR_RANGE_PINNED : RR_RANGE_DEVICE);
    for (unsigned i = 0; i < 30; i++)
      change_something();
    snapshot(&self);
  }
  close_recorder(&self);
}

static void cost_follows_change(void) {
  const uint64_t metadata = 16 * RR_KIB;
  recorder self = new_recorder();
  memset(memory, 0, 3 * SLOT_SIZE);
  random_fill(memory, SLOT_SIZE);
  memcpy(memory + SLOT_SIZE, memory, SLOT_SIZE);
  add_range(&self.ranges, memory, 3 * SLOT_SIZE, RR_RANGE_DEVICE);
  CHECK(snapshot(&self) - SLOT_SIZE < metadata);
  CHECK_EQUAL(snapshot(&self), 0);
  memory[5] ^= 1;
  CHECK(snapshot(&self) - RR_CHUNK_SIZE < metadata);
  /* Swapped chunks are a change, and no new data. */
  memcpy(memory, memory + SLOT_SIZE + RR_CHUNK_SIZE, RR_CHUNK_SIZE);
  memcpy(memory + RR_CHUNK_SIZE, memory + SLOT_SIZE, RR_CHUNK_SIZE);
  CHECK(snapshot(&self) - 1 < metadata);
  close_recorder(&self);
}

/* More chunks than are found before the transfer starts, so that finding stops in the middle of a
 * large range and between small ones. The last range is a twin of the first large one. */
static void add_many_chunks(rr_ranges *ranges) {
  enum { BEFORE = 1000, AFTER = 5000, SMALL = 512 };
  random_fill(memory, SLOTS * SLOT_SIZE);
  memcpy(memory + 3 * SLOT_SIZE, memory + SLOT_SIZE, SLOT_SIZE);
  for (size_t i = 0; i < BEFORE; i++)
    add_range(ranges, memory + i * SMALL, SMALL, RR_RANGE_DEVICE);
  add_range(ranges, memory + SLOT_SIZE, SLOT_SIZE, RR_RANGE_DEVICE);
  for (size_t i = 0; i < AFTER; i++)
    add_range(ranges, memory + 2 * SLOT_SIZE + i * SMALL, SMALL, RR_RANGE_DEVICE);
  add_range(ranges, memory + 3 * SLOT_SIZE, SLOT_SIZE, RR_RANGE_DEVICE);
}

static void chunks_found_during_the_transfer_are_stored_once(void) {
  recorder self = new_recorder();
  for (unsigned round = 0; round < 2; round++) { /* new ranges, and then changed ones */
    self.ranges.count = 0;
    add_many_chunks(&self.ranges);
    CHECK(snapshot(&self) < 2 * SLOT_SIZE + SLOT_SIZE / 2);
  }
  close_recorder(&self);
}

static void fill_table(rr_chunk_table *table, size_t places_left) {
  enum { LIMIT = 96 * RR_GIB / RR_CHUNK_SIZE };
  for (size_t i = 0; i < LIMIT - places_left; i++) {
    rr_fingerprint fingerprint;
    random_fill(&fingerprint, sizeof fingerprint);
    CHECK(rr_chunk_table_add(table, fingerprint, 1));
  }
}

static void twins_are_found_when_the_table_is_nearly_full(void) {
  recorder self = new_recorder();
  fill_table(&self.table, 10);
  add_many_chunks(&self.ranges);
  CHECK(snapshot(&self) < 2 * SLOT_SIZE + SLOT_SIZE / 2);
  close_recorder(&self);
}

static void a_full_table_takes_no_more(void) {
  rr_chunk_table table = {0};
  fill_table(&table, 0);
  CHECK(!rr_chunk_table_add(&table, (rr_fingerprint){1, 2}, 1));
  rr_chunk_table_clear(&table);
}

static void a_full_disk_ends_the_search_for_chunks(void) {
  recorder self = {0};
  /* Room for one batch and the trees, so that only a lane can report the failure. */
  rr_store_options options = {.budget = 200 * RR_KIB};
  CHECK_OK(rr_store_create(temporary_directory(), &options, &self.writer));
  add_many_chunks(&self.ranges);
  CHECK_EQUAL(
      rr_snapshot_take(&self.snapshotter, device, self.writer, &self.table, &self.ranges, NULL),
      RR_ERR_IO);
  close_recorder(&self);
}

/* More ranges than one task's tables hold, as a random graph with two pointers to a node. */
static void reaches_what_a_search_of_the_graph_does(void) {
  enum { NODES = 70000, STRIDE = 32, DEPTH = 12 };
  static bool is_reached[NODES];
  rr_ranges ranges = {0};
  memset(memory, 0, (size_t)NODES * STRIDE);
  memset(is_reached, 0, sizeof is_reached);
  size_t queue[1 << DEPTH] = {NODES - 1}, count = 1;
  for (size_t i = 0; i < count; i++) {
    uint64_t *node = (uint64_t *)(memory + queue[i] * STRIDE);
    for (size_t k = 0; k < 2 && !is_reached[queue[i]] && count < RR_COUNT_OF(queue); k++) {
      queue[count] = random_below(NODES);
      node[k] =
          rr_address_of(memory + queue[count++] * STRIDE) + random_below(17); /* or just past */
    }
    is_reached[queue[i]] = true;
  }
  for (size_t i = 0; i < NODES; i++)
    add_range(&ranges, memory + i * STRIDE, 16, RR_RANGE_DEVICE);
  rr_address root = ranges.items[NODES - 1].address;
  rr_argument argument = {.size = sizeof root};
  rr_launch launch = {.argument_bytes = {(uint8_t *)&root, sizeof root, 0},
                      .arguments = {&argument, 1, 0}};
  CHECK_OK(rr_omit_unreachable(device, &launch, &(rr_variables){0}, &(rr_attachments){0}, &ranges));
  for (size_t i = 0; i < NODES; i++)
    CHECK_EQUAL(!(ranges.items[i].flags & RR_RANGE_OMITTED), is_reached[i]);
  RR_CLEAR(&ranges);
}

int main(void) {
  const rr_device_ops *ops;
  CHECK_OK(rr_backend_find("host", &ops));
  CHECK_OK(rr_device_open(ops, 0, &device));
  CHECK_OK(rr_pages_allocate(SLOTS * SLOT_SIZE, (void **)&memory));
  for (int has_kernels = 0; has_kernels <= 1; has_kernels++) {
    device->has_task_kernels = has_kernels;
    RUN(every_snapshot_holds_the_memory_of_its_moment);
    RUN(cost_follows_change);
    RUN(chunks_found_during_the_transfer_are_stored_once);
    RUN(a_full_disk_ends_the_search_for_chunks);
    RUN(reaches_what_a_search_of_the_graph_does);
  }
  RUN(twins_are_found_when_the_table_is_nearly_full);
  RUN(a_full_table_takes_no_more);
}
