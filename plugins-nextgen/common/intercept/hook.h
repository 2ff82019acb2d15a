/* How back ends get between a program and its driver. */
#ifndef RR_HOOK_H
#define RR_HOOK_H

#include "plugins-nextgen/common/library.h"
#include "recording/base/basics.h"
#include "recording/base/status.h"

/* On a definition that takes the place of a library's. */
#define RR_EXPORT __attribute__((visibility("default")))

typedef struct rr_hooks {
  /* Sees each dlsym on a library's handle that found something while the recorder is active, and
   * returns what the caller should get. */
  void *(*look_up)(void *library, const char *name, void *found);
  /* Optional. Called once, before the offload runtime starts, with an address inside it. */
  void (*attach)(const void *runtime);
  /* Optional. Called before the runtime is asked to do anything on an OpenMP device. */
  void (*prepare)(int device_number);
} rr_hooks;

/* Each back end defines rr_<name>_hooks. This lists them, then NULL. */
extern const rr_hooks *const rr_all_hooks[];

/* Makes the loaded object that holds `inside` call `replacement` for the function `name`. Nobody
 * else's calls change. False if the object imports no such function. */
bool rr_redirect_import(const void *inside, const char *name, void *replacement);

#endif
