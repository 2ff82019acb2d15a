/* A kernel that needs 2 of the 32 chunks of one allocation, of three. */
#include "program.h"

enum { CHUNK_WORDS = 8192, WORDS = 32 * CHUNK_WORDS };

static uint64_t *fill(uint64_t *words, uint64_t state) {
  for (long i = 0; i < WORDS; i++)
    words[i] = (state = state * 6364136223846793005 + 1442695040888963407) | 1UL << 63;
  return words;
}

static void pick(void) {
  static uint64_t storage[3][WORDS];
  uint64_t *table = fill(storage[0], 1), *ignored = fill(storage[1], 2);
  uint64_t *unreachable = fill(storage[2], 3), sum = 0;
  int never = 0;
#pragma omp target data map(to : unreachable[0 : WORDS])
#pragma omp target map(to : table[0 : WORDS], ignored[0 : WORDS]) map(from : sum)
  sum = never ? ignored[0] : table[3 * CHUNK_WORDS] + table[20 * CHUNK_WORDS + 5];
  EXPECT(sum == table[3 * CHUNK_WORDS] + table[20 * CHUNK_WORDS + 5]);
  (void)unreachable;
}

MAIN(CASE(pick))
