/* Memory that host and device share: pinned, managed and registered. */
#include "program.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { PAGE = 4096, CELLS = 4 * PAGE / sizeof(long), INSIDE = CELLS / 2 + 3 };

static long add_cell(long **slot) {
  long seen = 0;
#pragma omp target is_device_ptr(slot) map(from : seen)
  {
    seen = (*slot)[0] + (*slot)[-INSIDE];
    (*slot)[1] = seen;
  }
  return seen;
}

/* Two launches reach the cells only through a pointer into their middle, which is kept in device
 * memory. The host writes to them in between. */
static void use(long *host, long *device) {
  long *inside = device + INSIDE, **slot = device_allocate(sizeof *slot);
  upload(slot, &inside, sizeof inside);
  memset(host, 0, CELLS * sizeof *host);
  for (long launch = 1; launch <= 2; launch++) {
    host[0] = 100 * launch;
    host[INSIDE] = launch;
    EXPECT(add_cell(slot) == 101 * launch);
    EXPECT(host[INSIDE + 1] == 101 * launch);
  }
}

static void pinned(void) {
  long *cells = llvm_omp_target_alloc_host(CELLS * sizeof *cells, omp_get_default_device());
  use(cells, cells);
  llvm_omp_target_free_host(cells, omp_get_default_device());
}

static void managed(void) {
  long *cells = llvm_omp_target_alloc_shared(CELLS * sizeof *cells, omp_get_default_device());
  use(cells, cells);
  llvm_omp_target_free_shared(cells, omp_get_default_device());
}

static void *driver_function(const char *library, const char *name) {
  void *function = dlsym(dlopen(library, RTLD_NOW), name);
  EXPECT(function != NULL);
  return function;
}

/* OpenMP has no call for these two. The first gives the device's address, or NULL. */
#ifdef BACKEND_amdgpu
static void *register_memory(void *host, size_t size) {
  int (*lock)(void *, size_t, void *, int, void **) =
      driver_function("libhsa-runtime64.so", "hsa_amd_memory_lock");
  void *device = NULL;
  return lock(host, size, NULL, 0, &device) == 0 ? device : NULL;
}

static void unregister_memory(void *host) {
  int (*unlock)(void *) = driver_function("libhsa-runtime64.so", "hsa_amd_memory_unlock");
  EXPECT(unlock(host) == 0);
}
#else
static void *register_memory(void *host, size_t size) {
  enum { PORTABLE = 1, DEVICE_MAP = 2 };
  int (*pin)(void *, size_t, unsigned) = driver_function("libcuda.so", "cuMemHostRegister_v2");
  int (*locate)(void **, void *, unsigned) =
      driver_function("libcuda.so", "cuMemHostGetDevicePointer_v2");
  void *device = NULL;
  return pin(host, size, PORTABLE | DEVICE_MAP) == 0 && locate(&device, host, 0) == 0 ? device
                                                                                      : NULL;
}

static void unregister_memory(void *host) {
  int (*unpin)(void *) = driver_function("libcuda.so", "cuMemHostUnregister");
  EXPECT(unpin(host) == 0);
}
#endif

static _Alignas(PAGE) long own_cells[CELLS];

static long *register_own_cells(void) {
  device_free(device_allocate(1 << 20)); /* starts the driver, with a context for this thread */
  long *device = register_memory(own_cells, sizeof own_cells);
  EXPECT(device != NULL);
  return device;
}

static void registered(void) {
  use(own_cells, register_own_cells());
  unregister_memory(own_cells);
}

/* One driver refuses a second registration, and the other counts it. The first one stays. */
static void registered_again(void) {
  long *device = register_own_cells(), *part = own_cells + CELLS / 2;
  if (register_memory(own_cells, sizeof own_cells))
    unregister_memory(own_cells);
  int part_is_registered = register_memory(part, PAGE) != NULL;
  use(own_cells, device);
  if (part_is_registered)
    unregister_memory(part);
  unregister_memory(own_cells);
}

static void unmapped_while_registered(void) {
  register_own_cells();
  void *page = mmap((void *)(1L << 32), PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                    -1, 0); /* far from where later mappings go */
  EXPECT(register_memory(page, PAGE) != NULL);
  munmap(page, PAGE);
  pinned();
}

static void pinned_for_two_devices(void) {
  long *cells = llvm_omp_target_alloc_host(CELLS * sizeof *cells, 0);
  for (int device = 0; device < 2; device++) {
    omp_set_default_device(device);
    use(cells, cells);
  }
  llvm_omp_target_free_host(cells, 0);
}

static void freed(void) {
  pinned();
  managed();
#pragma omp target
  {
  }
}

MAIN(CASE(pinned), CASE(managed), CASE(registered), CASE(registered_again),
     CASE(unmapped_while_registered), CASE(pinned_for_two_devices), CASE(freed))
