/* Tells compute-sanitizer where one allocation of the arena ends and the next begins. */
#ifndef RR_CUDA_SANITIZER_H
#define RR_CUDA_SANITIZER_H

#include "plugins-nextgen/cuda/context.h"

/* Whether the tool is attached. It takes a heap only in memory from cuMemAlloc. */
bool rr_cuda_has_checker(rr_device *device);
void rr_cuda_describe_heap(rr_device *device, rr_address address, uint64_t size,
                           const rr_interval *ranges, size_t count);
/* Withdraws what was said of memory that is about to be released. */
void rr_cuda_forget_heap(rr_address address);

#endif
