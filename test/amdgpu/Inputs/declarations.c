/* Prints the HSA declarations that omp-rr relies on: from our header, or with -DREAL_HSA from
 * ROCr's. names.h lists every constant, type and field that our header names. */
#ifdef REAL_HSA
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#else
#include "plugins-nextgen/amdgpu/hsa_types.h"
#endif

#include "plugins-nextgen/amdgpu/hsa_functions.h"

#include <stdio.h>

#ifdef REAL_HSA
#define COMPARE(result, name, ...)                                                                 \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name);
RR_HSA_FUNCTIONS(COMPARE)
#endif

#define CONSTANT(name) printf("%s = %ld\n", #name, (long)(name));
#define TYPE(name) printf("%s has %zu bytes\n", #name, sizeof(name));
#define FIELD(type, name)                                                                          \
  printf("%s.%s has %zu bytes at %zu\n", #type, #name, sizeof(((type *)0)->name),                  \
         offsetof(type, name));

int main(void) {
#if __has_include("names.h")
#include "names.h"
#endif
}
