#include "plugins-nextgen/amdgpu/intercept/hooks.h"

#include <link.h>
#include <string.h>

/* The offload runtime's code. Set before it starts. */
static rr_address runtime_start;
static uint64_t runtime_size;

static int find_runtime(struct dl_phdr_info *object, size_t size, void *inside) {
  (void)size;
  rr_address first = UINT64_MAX, end = 0;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD) {
      first = rr_min(first, object->dlpi_addr + segment->p_vaddr);
      end = rr_max(end, object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
    }
  }
  if (rr_address_of(inside) < first || rr_address_of(inside) >= end)
    return 0;
  runtime_start = first;
  runtime_size = end - first;
  return 1;
}

static void attach(const void *runtime) {
  dl_iterate_phdr(find_runtime, (void *)runtime);
}

bool rr_amdgpu_is_runtime(const void *code) {
  return rr_address_of(code) - runtime_start < runtime_size && rr_recorder_is_active();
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
