#include "test/amdgpu/rig.h"

#include <string.h>

rr_device *open_gpu(int ordinal) {
  rr_device *device = NULL;
  CHECK_OK(rr_device_open(&rr_amdgpu_ops, ordinal, &device));
  return device;
}

void *shared_memory(size_t size) {
  void *memory = NULL;
  CHECK_OK(rr_amdgpu_pool_allocate(rr_amdgpu.argument_pool, size, &memory));
  return memset(memory, 0, size);
}

hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal;
  CHECK_HSA(hsa_signal_create(value, 0, NULL, &signal));
  return signal;
}

bool reaches(hsa_signal_t signal, hsa_signal_value_t value, uint64_t milliseconds) {
  return hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, value,
                                   milliseconds * rr_amdgpu.ticks_per_second / 1000,
                                   HSA_WAIT_STATE_BLOCKED) == value;
}

rr_task *copy_task(void *destination, const void *source) {
  struct {
    rr_task task;
    rr_span span;
  } *block = shared_memory(sizeof *block);
  block->span = (rr_span){0, rr_address_of(source), sizeof(uint64_t), rr_address_of(destination)};
  block->task = (rr_task){.spans = rr_address_of(&block->span), .span_count = 1};
  return &block->task;
}
