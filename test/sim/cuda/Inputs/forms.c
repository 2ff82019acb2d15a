/* Stands between the runtime and omp-rr, and passes each launch on as LLVM 23 might: through either
 * of two functions, with the arguments in a buffer or in an array, and in three dimensions. */
#define _GNU_SOURCE
#include "test/programs/program.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>

typedef void *look_up(void *library, const char *name);

static void *driver;
static bool is_extended, has_array;
static unsigned height = 1, depth = 1;

static look_up *next_dlsym(void) {
  look_up *libc_dlsym = (look_up *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return (look_up *)libc_dlsym(RTLD_NEXT, "dlsym");
}

#define DRIVER(function) ((__typeof__(function) *)next_dlsym()(driver, #function))

static CUresult relaunch(CUfunction function, unsigned teams, unsigned y, unsigned z,
                         unsigned threads, unsigned thread_y, unsigned thread_z, unsigned shared,
                         CUstream stream, void **array, void **extra) {
  void *parameters[16];
  size_t offset, size;
  EXPECT(!array && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER);
  if (has_array) {
    /* Apart and backwards, so that they cannot be mistaken for a buffer. */
    static uint64_t words[32];
    for (size_t i = 0; DRIVER(cuFuncGetParamInfo)(function, i, &offset, &size) == 0; i++)
      parameters[i] = memcpy(&words[30 - 2 * i], (char *)extra[1] + offset, size);
    array = parameters;
    extra = NULL;
  }
  y *= height, z *= depth;
  CUlaunchConfig config = {teams, y, z, threads, thread_y, thread_z, shared, stream, NULL, 0};
  if (is_extended)
    return DRIVER(cuLaunchKernelEx)(&config, function, array, extra);
  return DRIVER(cuLaunchKernel)(function, teams, y, z, threads, thread_y, thread_z, shared, stream,
                                array, extra);
}

void *dlsym(void *restrict library, const char *restrict name) {
  if (strcmp(name, "cuLaunchKernel") != 0) __attribute__
    ((musttail)) return next_dlsym()(library, name);
  driver = library;
  return relaunch;
}

/* count EXTENDED ARRAY HEIGHT DEPTH */
static void count(void) {
  is_extended = next_number(0);
  has_array = next_number(0);
  height = next_number(1);
  depth = next_number(1);
  long total = 0, step = 7;
#pragma omp target teams num_teams(2) map(tofrom : total)
  {
#pragma omp atomic
    total += step;
  }
  EXPECT(driver && total == 2 * step * height * depth);
}

MAIN(CASE(count))
