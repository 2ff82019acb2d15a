#include "plugins-nextgen/common/chunk_table.h"

#include "plugins-nextgen/common/pages.h"
#include "plugins-nextgen/common/survey.h"

/* 96 MiB, for 96 GiB of chunks. */
enum { MIN_CAPACITY = 1 << 10, MAX_CAPACITY = 1 << 21 };

typedef struct rr_chunk_entry {
  rr_fingerprint fingerprint;
  rr_ref ref; /* a size of 0 marks a free entry */
} entry;

static entry *entry_for(const rr_chunk_table *table, rr_fingerprint fingerprint, uint32_t size) {
  for (size_t i = fingerprint.low;; i++) {
    entry *probed = &table->entries[i & (table->capacity - 1)];
    if (!probed->ref.size ||
        (probed->ref.size == size && rr_same_fingerprint(probed->fingerprint, fingerprint)))
      return probed;
  }
}

const rr_ref *rr_chunk_table_find(const rr_chunk_table *table, rr_fingerprint fingerprint,
                                  uint32_t size) {
  const entry *found = table->count ? entry_for(table, fingerprint, size) : NULL;
  return found && found->ref.size ? &found->ref : NULL;
}

static void grow(rr_chunk_table *table) {
  rr_chunk_table grown = {.capacity = rr_max(MIN_CAPACITY, 2 * table->capacity),
                          .count = table->count};
  if (grown.capacity > MAX_CAPACITY ||
      rr_pages_allocate(grown.capacity * sizeof(entry), (void **)&grown.entries) != RR_OK) {
    rr_chunk_table_clear(table);
    return;
  }
  for (const entry *old = table->entries; old && old < table->entries + table->capacity; old++)
    if (old->ref.size)
      *entry_for(&grown, old->fingerprint, old->ref.size) = *old;
  rr_chunk_table_clear(table);
  *table = grown;
}

void rr_chunk_table_put(rr_chunk_table *table, rr_fingerprint fingerprint, const rr_ref *ref) {
  if (table->count >= table->capacity / 4 * 3)
    grow(table);
  if (!table->entries)
    return;
  entry *slot = entry_for(table, fingerprint, ref->size);
  table->count += !slot->ref.size;
  *slot = (entry){fingerprint, *ref};
}

void rr_chunk_table_clear(rr_chunk_table *table) {
  if (table->entries)
    rr_pages_free(table->entries, table->capacity * sizeof(entry));
  *table = (rr_chunk_table){0};
}
