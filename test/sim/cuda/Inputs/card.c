/* Cases that arrange the whole card: its free memory, its peers and its other streams. */
// FLAGS: -lomptarget-rr
#define _GNU_SOURCE
#include "test/programs/program.h"

#include <cuda.h>
#include <dlfcn.h>
#include <omp-rr.h>
#include <semaphore.h>

enum { MIB = 1 << 20, PAGE = 4096, PAGE_CELLS = PAGE / sizeof(long) };

static void *find(const char *name, int is_hooked) {
  void *(*look_up)(void *, const char *) =
      is_hooked ? (void *)dlsym : dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
  void *function = look_up(dlopen("libcuda.so", RTLD_NOW), name);
  EXPECT(function != NULL);
  return function;
}

/* The second goes past omp-rr, as another process on the same card would. */
#define CALL(function, ...) EXPECT(!((__typeof__(function) *)find(#function, 1))(__VA_ARGS__))
#define CALL_UNSEEN(function, ...)                                                                 \
  EXPECT(!((__typeof__(function) *)find(#function, 0))(__VA_ARGS__))

static long *new_cell(long value) {
  long *cell = device_allocate(sizeof *cell);
  upload(cell, &value, sizeof value);
  return cell;
}

static long increase(long *cell) {
  long seen = 0;
#pragma omp target is_device_ptr(cell) map(from : seen)
  seen = ++*cell;
  return seen;
}

static size_t free_memory(void) {
  size_t bytes, total;
  CALL_UNSEEN(cuMemGetInfo_v2, &bytes, &total);
  return bytes;
}

static void room(void) {
  EXPECT(increase(new_cell(1)) == 2);
  printf("%zu MiB are free\n", free_memory() / MIB);
}

/* Copying from device 0 to device 1 makes the runtime enable peer access. */
static long *cell_on_peer(void) {
  long *near = new_cell(41), *far = omp_target_alloc(sizeof *far, 1);
  EXPECT(omp_target_memcpy(far, near, sizeof *far, 0, 0, 1, 0) == 0);
  return far;
}

static void copies_to_peer(void) {
  long *far = cell_on_peer();
  omp_set_default_device(1);
  EXPECT(increase(far) == 42);
}

/* The second allocation needs memory that is mapped after access was enabled. */
static void reaches_into_peer(void) {
  EXPECT(increase(cell_on_peer()) == 42);
  omp_set_default_device(1);
  long *later = device_allocate(4 * (size_t)MIB);
  upload(later, &(long){6}, sizeof *later);
  omp_set_default_device(0);
  EXPECT(increase(later) == 7);
}

/* With nothing to allocate or copy, the runtime launches under whichever context is current. */
static void alternates(void) {
  long *cells[2];
  for (int device = 0; device < 2; device++) {
    omp_set_default_device(device);
    cells[device] = new_cell(10 * device);
  }
  for (int turn = 0; turn < 4; turn++) {
    long *cell = cells[turn % 2];
#pragma omp target device(turn % 2) is_device_ptr(cell)
    ++*cell;
  }
  EXPECT(increase(cells[1]) == 13);
}

static void wait_for(void *semaphore) {
  sem_wait(semaphore);
}

/* Another stream is busy until the second of three launches has ended. */
static void busy(void) {
  long *cell = new_cell(0);
  EXPECT(increase(cell) == 1);
  static sem_t release;
  CUstream other;
  sem_init(&release, 0, 0);
  CALL(cuStreamCreate, &other, CU_STREAM_NON_BLOCKING);
  CALL(cuLaunchHostFunc, other, wait_for, &release);
  EXPECT(increase(cell) == 2);
  sem_post(&release);
  CALL(cuStreamSynchronize, other);
  EXPECT(increase(cell) == 3);
}

/* Somebody else takes all but half of what was released, and later gives it back. */
static void crowded(void) {
  long *cells[8];
  for (long i = 0; i < 8; i++) {
    cells[i] = device_allocate(4 * (size_t)MIB);
    upload(cells[i], &i, sizeof i);
  }
  size_t before = free_memory();
  EXPECT(omp_rr_suspend() == OMP_RR_SUCCESS);
  EXPECT(free_memory() >= before + 32 * (size_t)MIB);
  CUdeviceptr taken;
  CALL_UNSEEN(cuMemAlloc_v2, &taken, free_memory() - 16 * (size_t)MIB);
  size_t left = free_memory();
  EXPECT(omp_rr_resume() == OMP_RR_NO_MEMORY);
  EXPECT(free_memory() == left);
  CALL_UNSEEN(cuMemFree_v2, taken);
  EXPECT(omp_rr_resume() == OMP_RR_SUCCESS);
  for (long i = 0; i < 8; i++)
    EXPECT(increase(cells[i]) == i + 1);
}

static _Alignas(PAGE) long host_cells[3 * PAGE_CELLS];

static void pin(long *start, size_t cells) {
  device_free(device_allocate(MIB)); /* gives this thread a context */
  CALL(cuMemHostRegister_v2, start, cells * sizeof *start,
       CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
}

static void increase_in_place(long *cell) {
  CUdeviceptr address;
  device_free(device_allocate(MIB));
  CALL(cuMemHostGetDevicePointer_v2, &address, cell, 0);
  long before = *cell += 10;
  EXPECT(increase((long *)address) == before + 1);
  EXPECT(*cell == before + 1);
}

static void registered_for_both(void) {
  pin(host_cells, 3 * (size_t)PAGE_CELLS);
  for (int device = 1; device >= 0; device--) {
    omp_set_default_device(device);
    increase_in_place(&host_cells[PAGE_CELLS + 5]);
  }
}

/* Two ranges that begin and end inside pages; then one that takes the place of both. */
static void registered_in_parts(void) {
  long *first = host_cells + 3, *second = host_cells + 2 * (size_t)PAGE_CELLS + 1;
  pin(first, PAGE_CELLS);
  pin(second, 9);
  increase_in_place(first + PAGE_CELLS - 1);
  increase_in_place(second);
  CALL(cuMemHostUnregister, first);
  CALL(cuMemHostUnregister, second);
  pin(host_cells, 3 * (size_t)PAGE_CELLS);
  increase_in_place(second + 100);
}

MAIN(CASE(room), CASE(copies_to_peer), CASE(reaches_into_peer), CASE(alternates), CASE(busy),
     CASE(crowded), CASE(registered_for_both), CASE(registered_in_parts))
