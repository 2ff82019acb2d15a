// Many live 64 MiB allocations; the kernel in probe() reaches one of them,
// through a pointer that is stored in device memory.
// Usage: islands COUNT
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 1 << 23 };

static void fill(unsigned long *island, unsigned long seed) {
#pragma omp target teams distribute parallel for is_device_ptr(island)
  for (long i = 0; i < WORDS; i++) {
    unsigned long x = (seed * WORDS + i + 1) * 0x9e3779b97f4a7c15ul;
    island[i] = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ul | 1ul << 63;
  }
}

static unsigned long probe(unsigned long **handle) {
  unsigned long sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(handle) reduction(+ : sum)
  for (long i = 0; i < WORDS; i++)
    sum += (*handle)[i];
  return sum;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  int count = atoi(argv[1]), device = omp_get_default_device();
  unsigned long **handle = omp_target_alloc(sizeof *handle, device);
  for (int k = 0; k < count; k++) {
    unsigned long *island = omp_target_alloc(WORDS * sizeof *island, device);
    if (!island)
      return 1;
    fill(island, k);
    if (k == count / 2)
      omp_target_memcpy(handle, &island, sizeof island, 0, 0, device, omp_get_initial_device());
  }
  double start = omp_get_wtime();
  unsigned long sum = probe(handle);
  printf("result %lx all_s %.6f\n", sum, omp_get_wtime() - start);
}
