#include "plugins-nextgen/common/memory/chunk_table.h"
#include "test/unit/check.h"

enum { CHUNKS = 30000 };

static void growing_loses_nothing(void) {
  static rr_fingerprint fingerprints[CHUNKS];
  random_fill(fingerprints, sizeof fingerprints);
  rr_chunk_table table = {0};
  for (size_t i = 0; i < RR_COUNT_OF(fingerprints); i++) {
    rr_chunk_table_prefetch(&table, fingerprints[i]);
    CHECK(!rr_chunk_table_find(&table, fingerprints[i], 1));
    rr_chunk_table_put(&table, fingerprints[i], &(rr_ref){.location = i, .size = 1});
  }
  for (size_t i = 0; i < RR_COUNT_OF(fingerprints); i++) {
    const rr_ref *found = rr_chunk_table_find(&table, fingerprints[i], 1);
    CHECK(found && found->location == i);
    CHECK(!rr_chunk_table_find(&table, fingerprints[i], 2));
  }
  rr_chunk_table_clear(&table);
}

int main(void) {
  RUN(growing_loses_nothing);
}
