/* The chunks that a store holds, by fingerprint and size. A zeroed table is empty. Its memory is
 * bounded, and a chunk that it lacks costs disk and nothing else. */
#ifndef RR_CHUNK_TABLE_H
#define RR_CHUNK_TABLE_H

#include "base/hash_map.h"
#include "plugins-nextgen/common/device/task.h"
#include "recording/store/store.h"

typedef struct rr_chunk_table {
  rr_hash_map map;
  rr_ref *refs; /* they never move, so other threads can fill them in while the map grows */
  bool is_full;
} rr_chunk_table;

/* The chunk's reference, or NULL. It is valid until the table is cleared, but whoever added the
 * chunk might not have filled it in yet. */
const rr_ref *rr_chunk_table_find(const rr_chunk_table *table, rr_fingerprint fingerprint,
                                  uint32_t size);
/* Adds a chunk that it lacks, and gives its reference for the caller to fill in; NULL if there is
 * no room. */
rr_ref *rr_chunk_table_add(rr_chunk_table *table, rr_fingerprint fingerprint, uint32_t size);
/* Forgets all, unless that many more chunks fit. */
void rr_chunk_table_make_room(rr_chunk_table *table, size_t more);
void rr_chunk_table_clear(rr_chunk_table *table);

/* Starts fetching what a look-up of this fingerprint will read, which is rarely in the cache. */
static inline void rr_chunk_table_prefetch(const rr_chunk_table *table,
                                           rr_fingerprint fingerprint) {
  rr_hash_map_prefetch(&table->map, (rr_hash){fingerprint.low, fingerprint.high});
}

#endif
