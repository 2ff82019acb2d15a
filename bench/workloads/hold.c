// Holds distinct data on the device, launches once more, and runs a command while it is all live.
// Usage: hold GIB COMMAND
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void fill(unsigned long *data, long n) {
#pragma omp target teams distribute parallel for is_device_ptr(data)
  for (long i = 0; i < n; i++) {
    unsigned long x = (i + 1) * 0x9e3779b97f4a7c15ul;
    data[i] = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ul;
  }
}

static void touch(unsigned long *data) {
#pragma omp target is_device_ptr(data)
  data[0]++;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  long n = atol(argv[1]) << 27;
  unsigned long *data = omp_target_alloc(n * sizeof *data, omp_get_default_device());
  if (!data)
    return 1;
  fill(data, n);
  touch(data);
  return system(argv[2]) != 0;
}
