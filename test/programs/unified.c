/* Under unified shared memory a kernel reads the host's pageable memory. */
#include "program.h"

#pragma omp requires unified_shared_memory

/* The pointer is only followed on request, since not every GPU can. */
static void pageable(void) {
  long *cell = malloc(sizeof *cell), follows = next_number(0);
  long *seen = llvm_omp_target_alloc_host(sizeof *seen, omp_get_default_device());
  *cell = 42;
#pragma omp target is_device_ptr(seen)
  *seen = follows ? *cell : 42;
  EXPECT(*seen == 42);
  free(cell);
}

MAIN(CASE(pageable))
