/* Runs the kernels of types.h: its own, or those of the library that its argument names. */
// BACKENDS: host
// FLAGS: -Wno-vla-cxx-extension -Wno-openmp-mapping
#include "types.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
  if (argc < 2)
    run_kernels();
  else
    reinterpret_cast<void (*)()>(dlsym(dlopen(argv[1], RTLD_NOW), "run_library"))();
}
