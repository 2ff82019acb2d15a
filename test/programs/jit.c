/* Built as `jit-bitcode`, its image is bitcode, which the runtime compiles. The simulators take its
 * twin from the ordinary build. */
// BACKENDS: cuda amdgpu
#include "program.h"

#include <dlfcn.h>

#pragma omp begin declare target
long factor = 3;
#pragma omp end declare target

/* Debian's runtimes are built with no code generator registered, but their libLLVM has them. */
static void register_code_generator(void) {
  static const char *const targets[] = {"NVPTX", "AMDGPU"};
  static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter"};
  for (int i = 0; i < 8; i++) {
    char name[64];
    snprintf(name, sizeof name, "LLVMInitialize%s%s", targets[i / 4], parts[i % 4]);
    void (*initialize)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, name);
    EXPECT(initialize != NULL);
    initialize();
  }
}

static void compiled(void) {
  long cells[64] = {0};
  register_code_generator();
#pragma omp target teams distribute parallel for map(tofrom : cells)
  for (long i = 0; i < 64; i++)
    cells[i] += factor * i;
  EXPECT(cells[63] == 189);
}

MAIN(CASE(compiled))
