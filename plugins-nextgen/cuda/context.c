#include "plugins-nextgen/cuda/context.h"

#include "plugins-nextgen/cuda/memory.h"

#include <stdio.h>

enum { OLDEST_CAPABILITY = 60 }; /* for which the task kernels are compiled */

static rr_status start_driver(int ordinal) {
  RR_TRY(rr_cuda_load());
  CUresult result = RR_CUDA_RAW(cuInit, 0);
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return RR_FAIL(RR_ERR_UNSUPPORTED, "there is no NVIDIA driver: libcuda.so.1 is the CUDA "
                                       "toolkit's stub; take its folder off LD_LIBRARY_PATH");
  int count = 0;
  if (result != CUDA_ERROR_NO_DEVICE) {
    RR_TRY(rr_cuda_check(result, "cuInit"));
    RR_TRY(RR_CUDA(cuDeviceGetCount, &count));
  }
  if (count == 0)
    return RR_FAIL(RR_ERR_UNSUPPORTED,
                   "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  if (ordinal < 0 || ordinal >= count || ordinal >= RR_CUDA_MAX_DEVICES)
    return RR_FAIL(RR_ERR_INVALID,
                   "there is no CUDA device %d: this machine has %d, counted from 0", ordinal,
                   count);
  return RR_OK;
}

static rr_status read_attribute(const rr_cuda_device *device, CUdevice_attribute attribute,
                                uint32_t *value) {
  return RR_CUDA(cuDeviceGetAttribute, (int *)value, attribute, device->handle);
}

/* An older driver does not know the attribute, which means no. */
static bool supports(const rr_cuda_device *device, CUdevice_attribute attribute) {
  int value = 0;
  return rr_cuda.cuDeviceGetAttribute(&value, attribute, device->handle) == CUDA_SUCCESS && value;
}

static rr_status read_properties(rr_cuda_device *device) {
  rr_device *base = &device->base;
  uint32_t major = 0, minor = 0, cache_size = 0, alignment = 0;
  RR_TRY(RR_CUDA(cuDeviceGetName, base->name, sizeof base->name, device->handle));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE, &base->warp_size));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &base->max_threads));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &base->compute_units));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache_size));
  RR_TRY(read_attribute(device, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, &alignment));
  device->capability = major * 10 + minor;
  snprintf(base->architecture, sizeof base->architecture, "sm_%u", device->capability);
  base->cache_size = cache_size;
  base->alignment = rr_max(alignment, 256); /* the driver's allocations can hold textures */
  base->granule = 2 * RR_MIB;
  base->has_task_kernels = device->capability >= OLDEST_CAPABILITY;
  base->has_virtual_memory =
      rr_cuda.cuMemAddressReserve &&
      supports(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
  device->allows_rdma =
      supports(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
  return base->has_virtual_memory ? rr_cuda_read_granule(device) : RR_OK;
}

/* The primary context is retained for good: the offload runtime releases it at exit, before our
 * last words with it. */
static rr_status take_context(rr_cuda_device *device) {
  CUcontext current = NULL, primary = NULL;
  CUdevice current_device = -1;
  unsigned flags = 0;
  int is_primary_active = 0;
  RR_TRY(RR_CUDA(cuCtxGetCurrent, &current));
  if (current)
    RR_TRY(RR_CUDA(cuCtxGetDevice, &current_device));
  RR_TRY(RR_CUDA(cuDevicePrimaryCtxGetState, device->handle, &flags, &is_primary_active));
  bool is_in_use = current_device == device->handle;
  if (is_primary_active || !is_in_use)
    RR_TRY(RR_CUDA(cuDevicePrimaryCtxRetain, &primary, device->handle));
  device->context = is_in_use ? current : primary;
  device->is_primary = device->context == primary;
  return RR_OK;
}

static rr_status set_up(rr_cuda_device *device, int ordinal) {
  device->base.ops = &rr_cuda_ops;
  device->base.ordinal = ordinal;
  RR_TRY(RR_CUDA(cuDeviceGet, &device->handle, ordinal));
  RR_TRY(take_context(device));
  return read_properties(device);
}

rr_status rr_cuda_open(int ordinal, rr_device **device) {
  RR_TRY(start_driver(ordinal));
  rr_cuda_device *opened = calloc(1, sizeof *opened);
  if (!opened)
    return RR_OUT_OF_MEMORY();
  rr_status status = set_up(opened, ordinal);
  if (status != RR_OK) {
    free(opened);
    return status;
  }
  pthread_mutex_init(&opened->lock, NULL);
  *device = &opened->base;
  return RR_OK;
}

rr_cuda_scope rr_cuda_enter(rr_device *device) {
  const rr_cuda_device *cuda = rr_cuda_device_of(device);
  rr_cuda_scope scope = {0};
  if (cuda->is_lost)
    scope.status = RR_FAIL(RR_ERR_DRIVER, "the program has reset CUDA device %d", device->ordinal);
  else
    scope.status = RR_CUDA(cuCtxGetCurrent, &scope.outer);
  if (scope.status == RR_OK && scope.outer != cuda->context) {
    scope.status = RR_CUDA(cuCtxSetCurrent, cuda->context);
    scope.has_switched = scope.status == RR_OK;
  }
  return scope;
}

void rr_cuda_leave(const rr_cuda_scope *scope) {
  if (scope->has_switched)
    rr_cuda.cuCtxSetCurrent(scope->outer);
}
