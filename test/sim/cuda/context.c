/* Contexts, their limits and peer access. */
#include "test/sim/cuda/sim.h"

enum { MAX_NESTING = 16, MAX_STACK = 512 << 10 };

_Thread_local CUcontext sim_current;
static _Thread_local CUcontext pushed[MAX_NESTING];
static _Thread_local size_t pushed_count;
static CUcontext created;

CUresult sim_check_context(CUcontext context) {
  SIM_REQUIRE(context, INVALID_CONTEXT);
  SIM_REQUIRE(context->references, CONTEXT_IS_DESTROYED);
  return context->fault;
}

static void retain(CUcontext context) {
  if (context->references++)
    return;
  context->limits[CU_LIMIT_STACK_SIZE] = RR_KIB;
  context->limits[CU_LIMIT_PRINTF_FIFO_SIZE] = RR_MIB;
  context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * RR_MIB;
}

static void destroy(CUcontext context) {
  sim_drain(context);
  sim_destroy_streams_of(context);
  sim_unload_modules_of(context);
  sim_free_memory_of(context);
  *context = (struct CUctx_st){.next = context->next, .device = context->device};
}

SIM_API cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  *context = &sim.primaries[device];
  retain(*context);
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  CUcontext context = &sim.primaries[device];
  SIM_REQUIRE(context->references, INVALID_CONTEXT);
  if (context->references == 1)
    destroy(context);
  else
    context->references--;
  return CUDA_SUCCESS;
}
SIM_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

SIM_API cuDevicePrimaryCtxReset_v2(CUdevice device) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  destroy(&sim.primaries[device]);
  return CUDA_SUCCESS;
}
SIM_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

SIM_API cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  *flags = sim.primaries[device].flags;
  *is_active = sim.primaries[device].references > 0;
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  sim.primaries[device].flags = flags;
  return CUDA_SUCCESS;
}

SIM_API cuCtxSetCurrent(CUcontext context) {
  SIM_ENTER();
  sim_current = context;
  return CUDA_SUCCESS;
}

SIM_API cuCtxGetCurrent(CUcontext *context) {
  SIM_ENTER();
  *context = sim_current;
  return CUDA_SUCCESS;
}

SIM_API cuCtxPushCurrent_v2(CUcontext context) {
  SIM_REQUIRE(context && pushed_count < MAX_NESTING, INVALID_VALUE);
  pushed[pushed_count++] = sim_current;
  return cuCtxSetCurrent(context);
}

SIM_API cuCtxPopCurrent_v2(CUcontext *context) {
  SIM_REQUIRE(sim_current, INVALID_CONTEXT);
  if (context)
    *context = sim_current;
  return cuCtxSetCurrent(pushed_count ? pushed[--pushed_count] : NULL);
}

static CUresult create(CUcontext *context, unsigned flags, CUdevice device) {
  SIM_ENTER();
  SIM_TRY(sim_check_device(device));
  *context = sim_allocate(sizeof **context);
  **context = (struct CUctx_st){.next = created, .device = device, .flags = flags};
  created = *context;
  retain(created);
  return CUDA_SUCCESS;
}

SIM_API cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device) {
  SIM_TRY(create(context, flags, device));
  return cuCtxPushCurrent_v2(*context);
}

SIM_API cuCtxDestroy_v2(CUcontext context) {
  SIM_ENTER();
  SIM_REQUIRE(context && context->references && context != &sim.primaries[context->device],
              INVALID_CONTEXT);
  destroy(context);
  if (sim_current == context)
    sim_current = pushed_count ? pushed[--pushed_count] : NULL;
  return CUDA_SUCCESS;
}

SIM_API cuCtxGetDevice(CUdevice *device) {
  SIM_ENTER();
  SIM_REQUIRE(sim_current, INVALID_CONTEXT);
  SIM_REQUIRE(sim_current->references, CONTEXT_IS_DESTROYED);
  *device = sim_current->device;
  return CUDA_SUCCESS;
}

SIM_API cuCtxSynchronize(void) {
  SIM_ENTER_CONTEXT();
  SIM_TRY(sim_check_no_capture_in(sim_current));
  return sim_drain(sim_current);
}

SIM_API cuCtxGetLimit(size_t *value, CUlimit limit) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(limit < CU_LIMIT_MAX, INVALID_VALUE);
  *value = sim_current->limits[limit];
  return CUDA_SUCCESS;
}

SIM_API cuCtxSetLimit(CUlimit limit, size_t value) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(limit < CU_LIMIT_MAX, INVALID_VALUE);
  SIM_REQUIRE(limit != CU_LIMIT_STACK_SIZE || value <= MAX_STACK, INVALID_VALUE);
  SIM_REQUIRE(value <= sim.memory_size, OUT_OF_MEMORY);
  SIM_TRY(sim_drain(sim_current));
  sim_current->limits[limit] = value;
  return CUDA_SUCCESS;
}

SIM_API cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_TRY(sim_check_context(peer));
  SIM_REQUIRE(flags == 0, INVALID_VALUE);
  SIM_REQUIRE(peer->device != sim_current->device, INVALID_DEVICE);
  SIM_REQUIRE(!(sim_current->peers >> peer->device & 1), PEER_ACCESS_ALREADY_ENABLED);
  sim_current->peers |= 1U << peer->device;
  return CUDA_SUCCESS;
}
