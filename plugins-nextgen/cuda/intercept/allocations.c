/* Device memory comes from the arena. Pinned and managed memory stay the driver's, and are noted.
 */
#include "plugins-nextgen/common/recorder/recorder.h"
#include "plugins-nextgen/cuda/intercept/contexts.h"
#include "plugins-nextgen/cuda/intercept/hooks.h"
#include "plugins-nextgen/cuda/intercept/late_frees.h"
#include "plugins-nextgen/cuda/intercept/stream_capture.h"

/* The device on which memory is captured now, or NULL. */
static rr_cuda_device *capturing_device(void) {
  return rr_recorder_captures() ? rr_cuda_current_device() : NULL;
}

static void note_gap(const char *kind, const char *detail) {
  if (rr_recorder_captures() && !rr_cuda_has_lost_context())
    rr_recorder_note_gap(kind, "%s", detail);
}

static void note_other_context(void) {
  note_gap("other-context", "memory of a second CUDA context on one device");
}

void rr_cuda_on_memory_mapped(void) {
  note_gap("mapped-memory", "memory that the program maps by itself with cuMemMap");
}

void rr_cuda_on_memory_imported(void) {
  note_gap("imported-memory", "memory that belongs to another process or to a graphics API");
}

void rr_cuda_on_texture_created(void) {
  note_gap("texture", "texture and surface objects");
}

/* What the driver would refuse is left for it to refuse. */
static bool serve(rr_cuda_device *device, CUdeviceptr *pointer, size_t size) {
  if (!device || !pointer || size == 0)
    return false;
  rr_address address = 0;
  rr_cuda_collect_late_frees(false);
  if (!rr_recorder_allocate(&device->base, size, false, &address)) {
    rr_cuda_collect_late_frees(true);
    if (!rr_recorder_allocate(&device->base, size, false, &address))
      return false;
  }
  *pointer = address;
  return true;
}

static CUresult served_by_driver(rr_cuda_device *device, CUresult result) {
  if (result == CUDA_SUCCESS && device)
    rr_recorder_allocated_elsewhere(&device->base);
  else if (result == CUDA_SUCCESS)
    note_other_context();
  return result;
}

CUresult rr_hook_cuMemAlloc_v2(CUdeviceptr *pointer, size_t size) {
  rr_cuda_device *device = capturing_device();
  if (serve(device, pointer, size))
    return CUDA_SUCCESS;
  return served_by_driver(device, rr_cuda.cuMemAlloc_v2(pointer, size));
}

CUresult rr_hook_cuMemAllocPitch_v2(CUdeviceptr *pointer, size_t *pitch, size_t width,
                                    size_t height, unsigned element_size) {
  rr_cuda_device *device = capturing_device();
  size_t row = device ? rr_round_up(width, device->base.alignment) : 0, size = 0;
  if (pitch && (element_size == 4 || element_size == 8 || element_size == 16) &&
      !__builtin_mul_overflow(row, height, &size) && serve(device, pointer, size)) {
    *pitch = row;
    return CUDA_SUCCESS;
  }
  return served_by_driver(device,
                          rr_cuda.cuMemAllocPitch_v2(pointer, pitch, width, height, element_size));
}

static bool serve_in_order(rr_cuda_device *device, CUdeviceptr *pointer, size_t size,
                           CUstream stream) {
  rr_address address = 0;
  if (!device || !pointer || !rr_cuda_reuse_late_free(device, size, stream, &address))
    return serve(device, pointer, size);
  *pointer = address;
  return true;
}

static CUresult served_with_gap(CUresult result, const char *kind, const char *detail) {
  if (result == CUDA_SUCCESS)
    note_gap(kind, detail);
  return result;
}

static CUresult ask_driver(CUdeviceptr *pointer, size_t size, const CUmemoryPool *pool,
                           CUstream stream) {
  return pool ? rr_cuda.cuMemAllocFromPoolAsync(pointer, size, *pool, stream)
              : rr_cuda.cuMemAllocAsync(pointer, size, stream);
}

/* `pool` is NULL if the program names none. */
static CUresult allocate_in_order(CUdeviceptr *pointer, size_t size, const CUmemoryPool *pool,
                                  CUstream stream) {
  if (size == 0)
    return ask_driver(pointer, size, pool, stream);
  /* Under capture the call makes a node of the graph, and the memory is the graph's. */
  if (rr_cuda_is_capturing(stream))
    return served_with_gap(ask_driver(pointer, size, pool, stream), "graph-memory",
                           "memory that a CUDA graph allocates");
  rr_cuda_device *device = rr_recorder_captures() ? rr_cuda_device_of_stream(stream) : NULL;
  /* A pool of the program's own may lie on another device, or be shared with another process. */
  if (device &&
      !(pool ? rr_cuda_is_default_pool(device, *pool) : rr_cuda_uses_default_pool(device)))
    return served_with_gap(ask_driver(pointer, size, pool, stream), "memory-pool",
                           "memory from a pool that the program has created");
  if (serve_in_order(device, pointer, size, stream))
    return CUDA_SUCCESS;
  return served_by_driver(device, ask_driver(pointer, size, pool, stream));
}

CUresult rr_hook_cuMemAllocAsync(CUdeviceptr *pointer, size_t size, CUstream stream) {
  return allocate_in_order(pointer, size, NULL, stream);
}

CUresult rr_hook_cuMemAllocFromPoolAsync(CUdeviceptr *pointer, size_t size, CUmemoryPool pool,
                                         CUstream stream) {
  return allocate_in_order(pointer, size, &pool, stream);
}

CUresult rr_hook_cuMemFree_v2(CUdeviceptr pointer) {
  if (pointer) /* freeing nothing only starts the driver, and waits for no kernel */
    rr_cuda_collect_late_frees(true);
  if (rr_cuda_is_any_capturing() ? rr_cuda_free_after_capture(pointer) : rr_recorder_free(pointer))
    return CUDA_SUCCESS;
  rr_recorder_remove_shared(&rr_cuda_ops, pointer);
  return rr_cuda.cuMemFree_v2(pointer);
}

CUresult rr_hook_cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
  if (rr_cuda_is_capturing(stream) ? rr_cuda_free_after_capture(pointer)
                                   : rr_cuda_free_after_stream(pointer, stream))
    return CUDA_SUCCESS;
  rr_recorder_remove_shared(&rr_cuda_ops, pointer);
  return rr_cuda.cuMemFreeAsync(pointer, stream);
}

CUresult rr_hook_cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags) {
  CUresult result = rr_cuda.cuMemAllocManaged(pointer, size, flags);
  if (result != CUDA_SUCCESS || size == 0)
    return result;
  if (capturing_device())
    rr_recorder_add_shared(&rr_cuda_ops, RR_RANGE_MANAGED, *pointer, *pointer, size);
  else
    note_other_context();
  return result;
}

static void add_pinned(void *host, size_t size) {
  CUdeviceptr address = 0;
  if (size == 0)
    return;
  if (!capturing_device())
    note_other_context();
  else if (rr_cuda.cuMemHostGetDevicePointer_v2(&address, host, 0) == CUDA_SUCCESS)
    rr_recorder_add_shared(&rr_cuda_ops, RR_RANGE_PINNED, rr_address_of(host), address, size);
}

CUresult rr_hook_cuMemAllocHost_v2(void **host, size_t size) {
  CUresult result = rr_cuda.cuMemAllocHost_v2(host, size);
  if (result == CUDA_SUCCESS)
    add_pinned(*host, size);
  return result;
}

CUresult rr_hook_cuMemHostAlloc(void **host, size_t size, unsigned flags) {
  CUresult result = rr_cuda.cuMemHostAlloc(host, size, flags);
  if (result == CUDA_SUCCESS)
    add_pinned(*host, size);
  return result;
}

CUresult rr_hook_cuMemHostRegister_v2(void *host, size_t size, unsigned flags) {
  CUresult result = rr_cuda.cuMemHostRegister_v2(host, size, flags);
  if (result == CUDA_SUCCESS && flags & CU_MEMHOSTREGISTER_IOMEMORY) /* reading it may act on it */
    note_gap("io-memory", "registered memory of another PCI device");
  else if (result == CUDA_SUCCESS)
    add_pinned(host, size);
  return result;
}

CUresult rr_hook_cuMemFreeHost(void *host) {
  rr_recorder_remove_shared(&rr_cuda_ops, rr_address_of(host));
  return rr_cuda.cuMemFreeHost(host);
}

CUresult rr_hook_cuMemHostUnregister(void *host) {
  rr_recorder_remove_shared(&rr_cuda_ops, rr_address_of(host));
  return rr_cuda.cuMemHostUnregister(host);
}
