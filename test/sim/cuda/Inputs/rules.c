/* rules CUBIN: the simulated driver refuses what the real one does. Each rule has a process. */
#include "test/sim/twin.h"

#include <cuda.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == CUDA_SUCCESS)
#define REFUSED(call, error) EXPECT((call) == CUDA_ERROR_##error)
#define GRANULE (2 * RR_MIB)

#define TAKEN_AT_START (40 * RR_TIB)

static const char *cubin;
static CUcontext contexts[2];
static CUmodule module;
static CUstream stream;
static CUdeviceptr cell;

static void expect(bool holds, const char *condition, int line) {
  if (holds)
    return;
  (void)fprintf(stderr, "wrong at line %d: %s\n", line, condition);
  _exit(1);
}

static void start(void) {
  OK(cuInit(0));
  for (int device = 1; device >= 0; device--) {
    OK(cuDevicePrimaryCtxRetain(&contexts[device], device));
    OK(cuCtxSetCurrent(contexts[device]));
  }
  OK(cuModuleLoad(&module, cubin));
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuMemAlloc(&cell, 512));
}

static CUfunction function(const char *name) {
  CUfunction found;
  OK(cuModuleGetFunction(&found, module, name));
  return found;
}

static CUresult launch(const char *name, unsigned threads, unsigned shared, CUdeviceptr address,
                       long number) {
  void *parameters[] = {&address, &number};
  return cuLaunchKernel(function(name), 1, 1, 1, threads, 1, 1, shared, stream, parameters, NULL);
}

static CUresult run(const char *name, CUdeviceptr address, long number) {
  OK(launch(name, 1, 0, address, number));
  return cuStreamSynchronize(stream);
}

static long value_at(CUdeviceptr address) {
  long value;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

static size_t free_memory(void) {
  size_t bytes, total;
  OK(cuMemGetInfo(&bytes, &total));
  return bytes;
}

static void needs_a_context(void) {
  OK(cuCtxSetCurrent(NULL));
  REFUSED(cuMemAlloc(&cell, 8), INVALID_CONTEXT);
  CUfunction add;
  OK(cuCtxSetCurrent(contexts[0]));
  add = function("add");
  OK(cuCtxSetCurrent(contexts[1]));
  REFUSED(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), INVALID_HANDLE);
}

/* The machine may stall for long enough that the copy happens by itself, but not every time. */
static void puts_copies_off(void) {
  int overtaken = 0;
  for (long value = 1; value <= 5; value++) {
    OK(cuMemcpyHtoDAsync(cell, &value, sizeof value, stream));
    overtaken += value_at(cell) != value;
    OK(cuStreamSynchronize(stream));
    EXPECT(value_at(cell) == value);
  }
  EXPECT(overtaken > 0);
}

static void works_unasked_in_the_end(void) {
  long *pinned;
  OK(cuMemAllocHost((void **)&pinned, sizeof *pinned));
  OK(launch("add", 1, 0, rr_address_of(pinned), 2));
  while (*(volatile long *)pinned != 42)
    usleep(1000);
}

static void times_events(void) {
  CUevent first, last;
  float milliseconds;
  OK(cuEventCreate(&first, 0));
  OK(cuEventCreate(&last, 0));
  OK(cuEventRecord(first, stream));
  REFUSED(cuEventElapsedTime(&milliseconds, first, last), INVALID_HANDLE);
  OK(launch("add", 1, 0, cell, 2));
  OK(cuEventRecord(last, stream));
  OK(cuEventSynchronize(last));
  OK(cuEventElapsedTime(&milliseconds, first, last));
  EXPECT(milliseconds > 0 && value_at(cell) == 42);
}

static bool has_protection_keys(void) {
  return pkey_alloc(0, 0) >= 0;
}

static void on_fault(int signal) {
  (void)signal;
  _exit(0);
}

static void hides_memory_from_the_host(void) {
  if (!has_protection_keys())
    return;
  (void)signal(SIGSEGV, on_fault);
  OK(run("add", cell, 2));
  EXPECT(*(volatile long *)rr_pointer(cell) == 0);
}

static void keeps_a_fault(void) {
  REFUSED(run("add", 8, 2), ILLEGAL_ADDRESS);
  REFUSED(cuMemAlloc(&cell, 8), ILLEGAL_ADDRESS);
  OK(cuDevicePrimaryCtxReset(0));
  start();
  OK(run("add", cell, 2));
}

static void bounds_memory(void) {
  CUdeviceptr all;
  size_t before = free_memory();
  EXPECT(cell % 512 == 0);
  REFUSED(cuMemcpyDtoD(cell, cell + 8, 512), INVALID_VALUE);
  REFUSED(cuMemAlloc(&all, before + 1), OUT_OF_MEMORY);
  OK(cuMemAlloc(&all, rr_round_down(before, GRANULE)));
  EXPECT(free_memory() < GRANULE);
  REFUSED(cuMemFree(all + 512), INVALID_VALUE);
  OK(cuMemFree(all));
  EXPECT(free_memory() == before);
}

static void reserves_elsewhere(void) {
  const CUdeviceptr wanted = 32 * RR_TIB;
  CUdeviceptr small, first, second;
  OK(cuMemAddressReserve(&small, GRANULE, 0, wanted, 0));
  OK(cuMemAddressReserve(&first, RR_GIB, 0, wanted, 0));
  OK(cuMemAddressReserve(&second, RR_GIB, 0, wanted, 0));
  EXPECT(small != wanted && first == wanted && second != wanted);
  munmap(rr_pointer(TAKEN_AT_START), RR_GIB);
  OK(cuMemAddressReserve(&first, RR_GIB, 0, TAKEN_AT_START, 0));
  EXPECT(first != TAKEN_AT_START);
}

static void maps_by_the_rules(void) {
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemAccessDesc rights = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr address;
  size_t before = free_memory();
  OK(cuMemAddressReserve(&address, RR_GIB, 0, 0, 0));
  REFUSED(cuMemCreate(&handle, RR_MIB, &properties, 0), INVALID_VALUE);
  OK(cuMemCreate(&handle, 2 * GRANULE, &properties, 0));
  OK(cuMemMap(address, 2 * GRANULE, 0, handle, 0));
  OK(cuMemRelease(handle));
  REFUSED(cuMemcpyDtoD(address, cell, 8), INVALID_VALUE);
  OK(cuMemSetAccess(address, 2 * GRANULE, &rights, 1));
  OK(run("add", address, 2));
  REFUSED(cuIpcGetMemHandle(&(CUipcMemHandle){0}, address), INVALID_VALUE);
  REFUSED(cuMemUnmap(address, GRANULE), INVALID_VALUE);
  REFUSED(cuMemAddressFree(address, RR_GIB), INVALID_VALUE);
  EXPECT(free_memory() == before - 2 * GRANULE);
  OK(cuMemUnmap(address, 2 * GRANULE));
  EXPECT(free_memory() == before);
  REFUSED(run("add", address, 2), ILLEGAL_ADDRESS);
}

static void registers_once(void) {
  static _Alignas(4096) long cells[1024];
  CUdeviceptr address;
  OK(cuMemHostRegister(cells, sizeof cells, 0));
  REFUSED(cuMemHostRegister(cells + 600, 8, 0), HOST_MEMORY_ALREADY_REGISTERED);
  OK(cuMemHostGetDevicePointer(&address, cells + 600, 0));
  EXPECT((address != rr_address_of(cells + 600)) == (getenv("OMP_RR_SIM_REGISTERED") != NULL));
  cells[600] = 100;
  OK(run("add", address, 2));
  OK(cuMemHostUnregister(cells));
  REFUSED(cuMemHostUnregister(cells), HOST_MEMORY_NOT_REGISTERED);
  EXPECT(cells[600] == 142);
}

static void needs_peer_access(void) {
  CUdeviceptr remote;
  OK(cuCtxSetCurrent(contexts[1]));
  OK(cuMemAlloc(&remote, 8));
  OK(cuCtxSetCurrent(contexts[0]));
  OK(cuCtxEnablePeerAccess(contexts[1], 0));
  OK(run("add", remote, 2));
  OK(cuDevicePrimaryCtxReset(0));
  start();
  EXPECT(run("add", remote, 2) == CUDA_ERROR_ILLEGAL_ADDRESS || !has_protection_keys());
}

static void limits_launches(void) {
  REFUSED(launch("add", 0, 0, cell, 2), INVALID_VALUE);
  REFUSED(launch("add", 1025, 0, cell, 2), INVALID_VALUE);
  REFUSED(launch("add", 1, 60000, cell, 2), INVALID_VALUE);
  OK(cuFuncSetAttribute(function("add"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  OK(launch("add", 1, 60000, cell, 2));
  size_t offset, size;
  OK(cuFuncGetParamInfo(function("add"), 1, &offset, &size));
  EXPECT(offset == 8 && size == 8);
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &cell, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, NULL};
  REFUSED(cuLaunchKernel(function("add"), 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra), INVALID_VALUE);
}

static void limits_the_stack(void) {
  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 40 * RR_KIB));
  OK(run("recurse", cell, 30));
  EXPECT(value_at(cell) == 31);
  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, RR_KIB));
  REFUSED(run("recurse", cell, 30), ILLEGAL_ADDRESS);
}

static void waits_at_barriers(void) {
  long cells[64];
  for (long i = 0; i < 64; i++)
    cells[i] = i;
  OK(cuMemcpyHtoD(cell, cells, sizeof cells));
  OK(launch("reverse", 64, 0, cell, 64));
  OK(cuStreamSynchronize(stream));
  for (long i = 0; i < 64; i++)
    EXPECT(value_at(cell + i * sizeof(long)) == 63 - i);
}

static void shares_globals_with_the_twin(void) {
  CUdeviceptr counter, pointer, second;
  OK(cuModuleGetGlobal(&counter, NULL, module, "counter"));
  OK(cuModuleGetGlobal(&pointer, NULL, module, "to_counter"));
  REFUSED(cuModuleGetGlobal(&second, NULL, module, "add"), NOT_FOUND);
  EXPECT((CUdeviceptr)value_at(pointer) == counter);
  OK(cuMemcpyHtoD(counter, &(long){5}, sizeof(long)));
  OK(run("add", cell, 2));
  EXPECT(value_at(cell) == 7);
  OK(cuModuleLoad(&module, cubin));
  OK(cuModuleGetGlobal(&second, NULL, module, "counter"));
  EXPECT(second != counter && value_at(second) == 40);
}

static void captures(void) {
  CUgraph graph;
  CUgraphExec executable;
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(launch("add", 1, 0, cell, 2));
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphLaunch(executable, stream));
  OK(cuCtxSynchronize());
  EXPECT(value_at(cell) == 42);
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  REFUSED(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
  REFUSED(cuStreamEndCapture(stream, &graph), STREAM_CAPTURE_INVALIDATED);
}

static void finds_entry_points(void) {
  void *found, *per_thread;
  OK(cuGetProcAddress("cuMemAlloc", &found, 12000, 0, NULL));
  EXPECT(found == (void *)cuMemAlloc_v2);
  OK(cuGetProcAddress("cuLaunchKernel", &per_thread, 12000,
                      CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
  EXPECT(per_thread && per_thread != (void *)cuLaunchKernel);
}

int main(int argc, char **argv) {
  static void (*const rules[])(void) = {
      needs_a_context,  puts_copies_off,    works_unasked_in_the_end,
      times_events,     keeps_a_fault,      hides_memory_from_the_host,
      bounds_memory,    reserves_elsewhere, maps_by_the_rules,
      registers_once,   needs_peer_access,  limits_launches,
      limits_the_stack, waits_at_barriers,  shares_globals_with_the_twin,
      captures,         finds_entry_points};
  EXPECT(argc == 2 && twin_reserve(TAKEN_AT_START, RR_GIB, 0));
  cubin = argv[1];
  int failures = 0;
  for (size_t i = 0; i < RR_COUNT_OF(rules); i++) {
    if (fork() == 0) {
      alarm(20);
      start();
      rules[i]();
      _exit(0);
    }
    int status;
    if (wait(&status) < 0 || status != 0) {
      (void)fprintf(stderr, "rule %zu ended with status %#x\n", i + 1, status);
      failures++;
    }
  }
  return failures > 0;
}
