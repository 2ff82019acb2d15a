#include "plugins-nextgen/cuda/intercept/effects.h"

#include "plugins-nextgen/common/recorder/recorder.h"
#include "plugins-nextgen/cuda/intercept/stream_capture.h"
#include "plugins-nextgen/cuda/queue.h"

#include <string.h>

/* A call may reach the memory of any device, and not only that of the current context. */
static void end_all_stretches(bool may_wait) {
  for (int ordinal = 0; ordinal < RR_CUDA_MAX_DEVICES; ordinal++) {
    rr_cuda_device *device = rr_cuda_device_in_use(ordinal);
    if (device)
      rr_recorder_end_stretch(&device->base, may_wait);
  }
}

rr_device *rr_cuda_begin_effect(rr_cuda_effect effect) {
  if (effect == RR_CUDA_NO_EFFECT || !rr_recorder_journals())
    return NULL;
  if (effect == RR_CUDA_BEGINS_GRAPH || rr_cuda_is_any_capturing()) {
    end_all_stretches(!rr_cuda_is_any_capturing());
    return NULL;
  }
  rr_cuda_device *device = effect == RR_CUDA_UNSEEN ? rr_cuda_current_device() : NULL;
  return device && rr_recorder_begin_unseen(&device->base) ? &device->base : NULL;
}

void rr_cuda_end_effect(rr_device *device) {
  if (device)
    rr_recorder_end_unseen(device);
}

typedef struct stream_copy {
  rr_copy base;
  CUstream stream;
} stream_copy;

static rr_status wait_for_stream(const rr_copy *copy, uint64_t patience) {
  (void)patience;
  CUstream stream = ((const stream_copy *)copy)->stream;
  /* Most copies are to pageable memory, and have ended when the driver returns. */
  return rr_cuda.cuStreamQuery(stream) == CUDA_SUCCESS ? RR_OK : rr_cuda_wait_for_stream(stream);
}

static CUstream stream_of(const char *symbol, uintptr_t argument) {
  CUstream stream = strstr(symbol, "Async") ? rr_pointer(argument) : NULL;
  return !stream && strstr(symbol, "_pt") ? CU_STREAM_PER_THREAD : stream;
}

static void note_fill(const uintptr_t *arguments, unsigned width) {
  uint64_t mask = (UINT64_C(1) << 8 * width) - 1;
  rr_recorder_note_fill(arguments[0], arguments[2] * width,
                        (arguments[1] & mask) * (UINT64_MAX / mask));
}

void rr_cuda_note_effect(rr_cuda_effect effect, const char *symbol, const uintptr_t *arguments) {
  if (effect == RR_CUDA_NO_EFFECT || effect >= RR_CUDA_UNSEEN || !rr_recorder_journals())
    return;
  if (effect >= RR_CUDA_FILLS_8) {
    note_fill(arguments, 1U << (effect - RR_CUDA_FILLS_8));
    return;
  }
  size_t contexts = effect == RR_CUDA_COPIES_PEER; /* after each address */
  stream_copy copy = {.base = {.to = arguments[0],
                               .from = arguments[1 + contexts],
                               .size = arguments[2 + 2 * contexts],
                               .is_from_host = effect == RR_CUDA_COPIES_IN,
                               .is_to_host = effect == RR_CUDA_COPIES_OUT,
                               .wait = wait_for_stream},
                      .stream = stream_of(symbol, arguments[3 + 2 * contexts])};
  rr_recorder_note_copy(&copy.base);
}
