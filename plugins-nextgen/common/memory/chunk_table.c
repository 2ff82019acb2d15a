#include "plugins-nextgen/common/memory/chunk_table.h"

#include "base/os/pages.h"

/* 96 MiB, for 96 GiB of chunks. */
enum { MIN_CAPACITY = 1 << 10, MAX_CAPACITY = 1 << 21 };

typedef struct entry {
  rr_hash key;
  rr_ref ref;
} entry;

/* The size goes into the high word, since the low one picks the slot that is prefetched. */
static rr_hash key_of(rr_fingerprint fingerprint, uint32_t size) {
  return (rr_hash){fingerprint.low, fingerprint.high ^ size};
}

const rr_ref *rr_chunk_table_find(const rr_chunk_table *table, rr_fingerprint fingerprint,
                                  uint32_t size) {
  const entry *found = rr_hash_map_find(&table->map, key_of(fingerprint, size));
  return found && found->ref.size == size ? &found->ref : NULL;
}

/* The slots are huge pages, since look-ups land all over them. */
static void grow(rr_chunk_table *table, size_t capacity) {
  size_t bytes = rr_hash_map_bytes(capacity, sizeof(entry));
  void *slots;
  if (capacity > MAX_CAPACITY || rr_pages_allocate(bytes, &slots) != RR_OK) {
    rr_chunk_table_clear(table);
    return;
  }
  /* Or each page would fault twice: when it is probed, and when it is written. */
  rr_pages_populate(slots, bytes);
  rr_chunk_table old = *table;
  rr_hash_map_move(&table->map, slots, capacity, sizeof(entry));
  rr_chunk_table_clear(&old);
}

void rr_chunk_table_put(rr_chunk_table *table, rr_fingerprint fingerprint, const rr_ref *ref) {
  if (table->map.count >= rr_hash_map_room(table->map.capacity))
    grow(table, rr_max(MIN_CAPACITY, 2 * table->map.capacity));
  if (table->map.slots) /* then it has room, and this cannot fail */
    (void)RR_HASH_MAP_PUT(&table->map, (entry){key_of(fingerprint, ref->size), *ref});
}

void rr_chunk_table_clear(rr_chunk_table *table) {
  if (table->map.slots)
    rr_pages_free(table->map.slots, rr_hash_map_bytes(table->map.capacity, sizeof(entry)));
  *table = (rr_chunk_table){0};
}
