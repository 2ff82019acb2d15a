#include "plugins-nextgen/common/memory/chunk_table.h"

#include "base/os/pages.h"

/* 48 MiB of slots and as much of references, for 96 GiB of chunks. */
enum { MIN_CAPACITY = 1 << 10, MAX_CAPACITY = 1 << 21 };
#define MAX_CHUNKS rr_hash_map_room(MAX_CAPACITY)

typedef struct entry {
  rr_hash key;
  size_t index; /* among the references */
} entry;

/* The size goes into the high word, since the low one picks the slot that is prefetched. */
static rr_hash key_of(rr_fingerprint fingerprint, uint32_t size) {
  return (rr_hash){fingerprint.low, fingerprint.high ^ size};
}

const rr_ref *rr_chunk_table_find(const rr_chunk_table *table, rr_fingerprint fingerprint,
                                  uint32_t size) {
  const entry *found = rr_hash_map_find(&table->map, key_of(fingerprint, size));
  return found ? &table->refs[found->index] : NULL;
}

static void free_slots(const rr_hash_map *map) {
  if (map->slots)
    rr_pages_free(map->slots, rr_hash_map_bytes(map->capacity, sizeof(entry)));
}

/* The slots are huge pages, since look-ups land all over them. */
static bool grow(rr_chunk_table *table) {
  size_t capacity = rr_max(MIN_CAPACITY, 2 * table->map.capacity);
  size_t bytes = rr_hash_map_bytes(capacity, sizeof(entry));
  void *slots;
  if (!table->refs &&
      rr_pages_allocate(MAX_CHUNKS * sizeof(rr_ref), (void **)&table->refs) != RR_OK)
    return false;
  if (rr_pages_allocate(bytes, &slots) != RR_OK)
    return false;
  /* Or each page would fault twice: when it is probed, and when it is written. */
  rr_pages_populate(slots, bytes);
  rr_hash_map old = table->map;
  rr_hash_map_move(&table->map, slots, capacity, sizeof(entry));
  free_slots(&old);
  return true;
}

rr_ref *rr_chunk_table_add(rr_chunk_table *table, rr_fingerprint fingerprint, uint32_t size) {
  if (!table->is_full && table->map.count >= rr_hash_map_room(table->map.capacity))
    table->is_full = table->map.capacity == MAX_CAPACITY || !grow(table);
  if (table->is_full)
    return NULL;
  size_t index = table->map.count;
  /* It has room, so this cannot fail. */
  (void)RR_HASH_MAP_PUT(&table->map, (entry){key_of(fingerprint, size), index});
  return &table->refs[index];
}

void rr_chunk_table_make_room(rr_chunk_table *table, size_t more) {
  if (table->is_full || table->map.count + more > MAX_CHUNKS)
    rr_chunk_table_clear(table);
}

void rr_chunk_table_clear(rr_chunk_table *table) {
  free_slots(&table->map);
  if (table->refs)
    rr_pages_free(table->refs, MAX_CHUNKS * sizeof(rr_ref));
  *table = (rr_chunk_table){0};
}
