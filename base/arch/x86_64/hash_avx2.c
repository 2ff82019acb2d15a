/* This file alone is compiled for AVX2. */
#include "base/arch/processor.h"

#define XXH_INLINE_ALL
/* What is hashed has mostly just come from a device or a disk, and is in no core's cache. */
#define XXH_PREFETCH_DIST 4096
#include <immintrin.h>
#include <xxhash.h>

void rr_wide_xxh3_128(const void *data, size_t size, uint64_t hash[2]) {
  XXH128_hash_t result = XXH3_128bits(data, size);
  hash[0] = result.low64;
  hash[1] = result.high64;
}

/* Both 64-bit halves of a cell's products land side by side, and are added at the end. */
static inline __m256i multiply_pairs(__m256i cells, const uint32_t *keys) {
  __m256i both_keys = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)keys));
  __m256i keyed = _mm256_add_epi32(cells, both_keys);
  return _mm256_mul_epu32(keyed, _mm256_shuffle_epi32(keyed, 0xf5));
}

void rr_wide_nh_columns(const char *cells, const uint32_t *keys, rr_nh_column columns[2]) {
  __m256i sums[RR_NH_PASSES] = {0}, any_bits = _mm256_setzero_si256();
#pragma GCC unroll 16
  for (size_t row = 0; row < RR_NH_ROWS; row++) {
    __m256i pair = _mm256_loadu_si256((const __m256i_u *)(cells + row * RR_NH_ROW_BYTES));
    any_bits = _mm256_or_si256(any_bits, pair);
#pragma GCC unroll 4
    for (size_t pass = 0; pass < RR_NH_PASSES; pass++)
      sums[pass] = _mm256_add_epi64(sums[pass], multiply_pairs(pair, keys + 4 * (row + pass)));
  }
#pragma GCC unroll 2
  for (size_t i = 0; i < 2; i++) {
#pragma GCC unroll 4
    for (size_t pass = 0; pass < RR_NH_PASSES; pass++)
      columns[i].sums[pass] = (uint64_t)sums[pass][2 * i] + (uint64_t)sums[pass][2 * i + 1];
    columns[i].any_bits = (uint64_t)(any_bits[2 * i] | any_bits[2 * i + 1]);
  }
}
