// BACKENDS: cuda
/* OpenMP and CUDA's libraries on each other's memory. They are opened at run time, so that this
 * builds without them. */
#include "program.h"

#include <dlfcn.h>

enum { COUNT = 1 << 16, HOST_TO_DEVICE = 1 };

static void *find(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY);
  EXPECT(handle && dlsym(handle, name));
  return dlsym(handle, name);
}

/* cuBLAS adds a mapped array to memory from cudaMalloc, and a target region reads that. */
static void axpy(void) {
  int (*allocate)(double **, size_t) = find("libcudart.so", "cudaMalloc");
  int (*copy)(void *, const void *, size_t, int) = find("libcudart.so", "cudaMemcpy");
  int (*synchronize)(void) = find("libcudart.so", "cudaDeviceSynchronize");
  int (*create)(void **) = find("libcublas.so", "cublasCreate_v2");
  int (*add)(void *, int, const double *, const double *, int, double *, int) =
      find("libcublas.so", "cublasDaxpy_v2");
  static double x[COUNT], result[COUNT];
  for (int i = 0; i < COUNT; i++)
    x[i] = i;
  double *y = NULL, factor = 2;
  void *blas = NULL;
  EXPECT(!allocate(&y, sizeof x) && !copy(y, x, sizeof x, HOST_TO_DEVICE) && !create(&blas));
#pragma omp target data map(to : x)
  {
    const double *mapped = omp_get_mapped_ptr(x, omp_get_default_device());
    EXPECT(!add(blas, COUNT, &factor, mapped, 1, y, 1) && !synchronize());
  }
#pragma omp target teams distribute parallel for is_device_ptr(y) map(from : result)
  for (int i = 0; i < COUNT; i++)
    result[i] = y[i] + 1;
  for (int i = 0; i < COUNT; i++)
    EXPECT(result[i] == 3.0 * i + 1);
}

MAIN(CASE(axpy))
