/* Libraries: code that is loaded into a context when that context first needs it. */
#include "test/sim/cuda/sim.h"

#include <string.h>

typedef struct instance {
  struct instance *next;
  CUmodule module;
} instance;

struct CUkern_st {
  sim_tag tag;
  CUkernel next;
  CUlibrary library;
  char *name;
};

struct CUlib_st {
  sim_tag tag;
  CUlibrary next;
  void *code;
  instance *instances;
  CUkernel kernels;
};

static CUlibrary libraries;

SIM_API cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                          void **jit_values, unsigned jit_count, CUlibraryOption *options,
                          void **values, unsigned count) {
  SIM_ENTER();
  SIM_REQUIRE((!jit_count || (jit_options && jit_values)) && (!count || (options && values)),
              INVALID_VALUE);
  size_t size;
  SIM_TRY(sim_choose_code(image, &image, &size));
  *library = sim_allocate(sizeof **library);
  **library = (struct CUlib_st){
      .tag = SIM_LIBRARY, .next = libraries, .code = memcpy(sim_allocate(size), image, size)};
  libraries = *library;
  return CUDA_SUCCESS;
}

SIM_API cuLibraryUnload(CUlibrary library) {
  SIM_ENTER();
  SIM_REQUIRE(library && library->tag == SIM_LIBRARY, INVALID_HANDLE);
  library->tag = SIM_DEAD;
  SIM_EACH(loaded, library->instances) {
    sim_drain(loaded->module->context);
    if (loaded->module->tag == SIM_MODULE)
      sim_unload_module(loaded->module);
  }
  return CUDA_SUCCESS;
}

static CUresult get_module(CUmodule *module, CUlibrary library) {
  SIM_REQUIRE(library && library->tag == SIM_LIBRARY, INVALID_HANDLE);
  SIM_EACH(loaded, library->instances) {
    *module = loaded->module;
    if ((*module)->tag == SIM_MODULE && (*module)->context == sim_current)
      return CUDA_SUCCESS;
  }
  SIM_TRY(sim_load_module(module, library->code));
  instance *added = sim_allocate(sizeof *added);
  *added = (instance){library->instances, *module};
  library->instances = added;
  return CUDA_SUCCESS;
}

SIM_API cuLibraryGetModule(CUmodule *module, CUlibrary library) {
  SIM_ENTER_CONTEXT();
  return get_module(module, library);
}

SIM_API cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library,
                           const char *name) {
  SIM_ENTER_CONTEXT();
  CUmodule module;
  SIM_TRY(get_module(&module, library));
  return sim_get_global(address, size, module, name);
}

/* A name that is not there is refused at its first use. */
SIM_API cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
  SIM_ENTER();
  SIM_REQUIRE(library && library->tag == SIM_LIBRARY, INVALID_HANDLE);
  for (*kernel = library->kernels; *kernel; *kernel = (*kernel)->next) {
    if (strcmp((*kernel)->name, name) == 0)
      return CUDA_SUCCESS;
  }
  *kernel = sim_allocate(sizeof **kernel);
  **kernel = (struct CUkern_st){SIM_KERNEL, library->kernels, library, strdup(name)};
  library->kernels = *kernel;
  return CUDA_SUCCESS;
}

CUresult sim_find_function(CUfunction *function) {
  SIM_REQUIRE(*function, INVALID_HANDLE);
  if (*(const sim_tag *)*function == SIM_KERNEL) {
    CUkernel kernel = (CUkernel)*function;
    CUmodule module;
    SIM_TRY(get_module(&module, kernel->library));
    SIM_TRY(sim_get_function(function, module, kernel->name));
  }
  SIM_REQUIRE((*function)->tag == SIM_FUNCTION, INVALID_HANDLE);
  return CUDA_SUCCESS;
}

SIM_API cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(kernel && kernel->tag == SIM_KERNEL, INVALID_HANDLE);
  *function = (CUfunction)kernel;
  return sim_find_function(function);
}
