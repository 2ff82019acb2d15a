/* Finds a recorded kernel in another build. A target region's symbol is
 * __omp_offloading_<device id>_<file id>_<function>_l<line>[_<count>], of which an edit changes all
 * but the function. So it is known by its function and its rank among that function's regions. */
#ifndef RR_KERNEL_MATCH_H
#define RR_KERNEL_MATCH_H

#include "recording/base/basics.h"
#include "recording/base/status.h"

typedef struct rr_code {
  const void *data;
  size_t size;
} rr_code;

/* `choice` is NULL, or the user's word on it: a symbol, or a line in the new source. The caller
 * frees *match. RR_ERR_INVALID, listing the candidates, unless exactly one fits. */
rr_status rr_match_kernel(const char *kernel, rr_code recorded, rr_code rebuilt, const char *choice,
                          char **match);

/* The line in a target region's symbol, or 0. */
uint32_t rr_region_line(const char *symbol);

#endif
