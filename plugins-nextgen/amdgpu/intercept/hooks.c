#include "plugins-nextgen/amdgpu/intercept/hooks.h"

#include <string.h>

static rr_object runtime; /* set before it starts */

static void attach(const void *inside) {
  rr_object_at(inside, &runtime);
}

bool rr_amdgpu_is_runtime(const void *code) {
  return rr_address_of(code) - runtime.start < runtime.size && rr_recorder_is_active();
}

bool rr_amdgpu_or_stop(rr_status status) {
  if (status != RR_OK)
    rr_recorder_stop();
  return status == RR_OK;
}

rr_device *rr_amdgpu_device_for(hsa_agent_t agent) {
  rr_device *device = NULL;
  if (!rr_amdgpu_or_stop(rr_amdgpu_start()))
    return NULL;
  int ordinal = rr_amdgpu_ordinal_of(agent);
  if (ordinal == RR_AMDGPU_HOST ||
      !rr_amdgpu_or_stop(rr_device_open(&rr_amdgpu_ops, ordinal, &device)))
    return NULL;
  return device;
}

static void *look_up(void *library, const char *name, void *found) {
  static const rr_amdgpu_hook *const tables[] = {rr_amdgpu_memory_hooks, rr_amdgpu_copy_hooks,
                                                 rr_amdgpu_image_hooks, rr_amdgpu_queue_hooks};
  (void)library;
  if (strncmp(name, "hsa_", strlen("hsa_")) != 0)
    return found;
  for (size_t i = 0; i < RR_COUNT_OF(tables); i++)
    for (const rr_amdgpu_hook *hook = tables[i]; hook->name; hook++)
      /* A second copy of the library is not the one that the hooks would call. */
      if (strcmp(name, hook->name) == 0 &&
          memcmp((const char *)rr_hsa() + hook->offset, (const void *)&found, sizeof found) == 0)
        return (void *)hook->function;
  return found;
}

const rr_hooks rr_amdgpu_hooks = {.look_up = look_up, .attach = attach};
