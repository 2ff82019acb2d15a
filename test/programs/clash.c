/* A program that exports functions with the names of omp-rr's dependencies. */
// FLAGS: -rdynamic
// BACKENDS: host
#include "program.h"

#define OWN(name)                                                                                  \
  void name(void) {                                                                                \
    EXPECT(!"the recorder has called the program's " #name);                                       \
  }

OWN(json_object)
OWN(json_array)
OWN(json_integer)
OWN(json_string)
OWN(json_object_set_new)
OWN(json_delete)
OWN(json_dumps)
OWN(ZSTD_createCCtx)
OWN(ZSTD_compress)
OWN(ZSTD_compressCCtx)
OWN(ZSTD_isError)
OWN(XXH3_64bits)
OWN(XXH3_128bits)

static void compressible(void) {
  static int cells[1 << 16];
#pragma omp target teams distribute parallel for map(tofrom : cells)
  for (int i = 0; i < 1 << 16; i++)
    cells[i] = i / 100;
  EXPECT(cells[1000] == 10);
}

MAIN(CASE(compressible))
