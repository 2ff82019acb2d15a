/* A plain CUDA kernel, and its twin for the simulator. */
#include "scale.h"

#ifdef __NVPTX__
#define CONSTANT __attribute__((address_space(4), used))
#else
#define CONSTANT
#endif

CONSTANT volatile int factor = 1;
int launches;

static void scale_one(char first, const scale_job *job, int index) {
  job->values[index] = job->values[index] * factor + first + job->extra[SCALE_EXTRAS - 1];
  if (index == 0)
    launches++;
}

#ifdef __NVPTX__
__attribute__((nvptx_kernel)) void scale(char first, scale_job job) {
  scale_one(first, &job,
            __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() +
                __nvvm_read_ptx_sreg_tid_x());
}
#else
int ompx_block_id(int dimension), ompx_block_dim(int dimension), ompx_thread_id(int dimension);

typedef struct scale_parameters {
  char first;
  scale_job job;
} scale_parameters;

void scale(const scale_parameters *parameters) {
  scale_one(parameters->first, &parameters->job,
            ompx_block_id(0) * ompx_block_dim(0) + ompx_thread_id(0));
}
#endif
