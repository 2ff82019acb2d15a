#include "plugins-nextgen/common/memory/chunk_table.h"
#include "test/unit/check.h"

enum { CHUNKS = 30000 };

static void references_stay_in_place_while_the_table_grows(void) {
  static rr_fingerprint fingerprints[CHUNKS];
  static rr_ref *refs[CHUNKS];
  random_fill(fingerprints, sizeof fingerprints);
  rr_chunk_table table = {0};
  for (size_t i = 0; i < CHUNKS; i++) {
    rr_chunk_table_prefetch(&table, fingerprints[i]);
    CHECK(!rr_chunk_table_find(&table, fingerprints[i], 1));
    refs[i] = rr_chunk_table_add(&table, fingerprints[i], 1);
    CHECK(refs[i]);
    refs[i]->location = i;
  }
  for (size_t i = 0; i < CHUNKS; i++) {
    CHECK(rr_chunk_table_find(&table, fingerprints[i], 1) == refs[i]);
    CHECK_EQUAL(refs[i]->location, i);
    CHECK(!rr_chunk_table_find(&table, fingerprints[i], 2));
  }
  rr_chunk_table_clear(&table);
}

int main(void) {
  RUN(references_stay_in_place_while_the_table_grows);
}
