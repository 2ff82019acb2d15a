/* The kernels of types.h in a shared library, not optimised. */
// BACKENDS: host
// FLAGS: -O0 -Wno-vla-cxx-extension -Wno-openmp-mapping
#include "types.h"

extern "C" void run_library() {
  run_kernels();
}
