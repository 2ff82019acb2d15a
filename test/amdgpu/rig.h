/* For tests that use the simulator through our own declarations. Their kernel is omp-rr's own
 * omp_rr_copy, a real code object that needs no twin. */
#ifndef TEST_AMDGPU_RIG_H
#define TEST_AMDGPU_RIG_H

#include "plugins-nextgen/amdgpu/amdgpu.h"
#include "test/unit/check.h"

/* A program's calls: they reach a hook if the test has linked one in, else the simulator. */
#define RIG_DECLARE(result, name, ...) result name(__VA_ARGS__);
RR_HSA_FUNCTIONS(RIG_DECLARE)

#define CHECK_HSA(call) CHECK_EQUAL(call, HSA_STATUS_SUCCESS)

extern const char rr_tasks_gfx90a[];
extern const uint64_t rr_tasks_gfx90a_size;

rr_device *open_gpu(int ordinal);
/* Zeroed memory that the host and every GPU can touch, and that can hold arguments. */
void *shared_memory(size_t size);
hsa_signal_t new_signal(hsa_signal_value_t value);
/* Whether the signal reaches the value within so many milliseconds. */
bool reaches(hsa_signal_t signal, hsa_signal_value_t value, uint64_t milliseconds);
/* The argument of an omp_rr_copy that copies one word. */
rr_task *copy_task(void *destination, const void *source);

enum { SOON = 20000, A_MOMENT = 30 }; /* for what must happen, and for what must not */

#endif
