/* Stands in for LLVM 23's runtime, on top of an older one. From version 4 the last argument is the
 * launch environment, which the runtime fills in. To version 2 an older runtime adds nothing. */
#include "test/programs/kernel_arguments.h"

#include <dlfcn.h>

__attribute__((visibility("default"))) int __tgt_target_kernel(void *location, int64_t device,
                                                               int32_t teams, int32_t threads,
                                                               void *region,
                                                               kernel_arguments *arguments) {
  target_kernel *older = (target_kernel *)dlsym(RTLD_NEXT, "__tgt_target_kernel");
  if (arguments->version != 4)
    return older(location, device, teams, threads, region, arguments);
  kernel_arguments passed = *arguments;
  passed.version = 2;
  passed.bases[passed.count - 1] = passed.begins[passed.count - 1] = UINTPTR_MAX;
#ifdef PASSES_BLOCK /* as its host plugin does; the arguments must all be literals */
  uintptr_t block = (uintptr_t)passed.bases;
  passed.count = 1;
  passed.bases = passed.begins = &block;
#endif
  return older(location, device, teams, threads, region, &passed);
}
