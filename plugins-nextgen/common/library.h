/* Shared libraries that are opened at run time. */
#ifndef RR_LIBRARY_H
#define RR_LIBRARY_H

#include "recording/base/status.h"

#include <stddef.h>

/* The C library's dlsym, which no hook sees. RTLD_NEXT means: after omp-rr's own object. */
void *rr_real_dlsym(void *library, const char *name);

/* One member of a struct of function pointers. */
typedef struct rr_import {
  const char *name;
  size_t offset;
} rr_import;

/* Opens a library outside the global scope and fills `table`; every import must be there. */
rr_status rr_library_import(const char *soname, const rr_import *imports, size_t count,
                            void *table);

#endif
