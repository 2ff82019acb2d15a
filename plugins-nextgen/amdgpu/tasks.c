/* The task kernels. AMD has no portable form of code, so there is a code object to each
 * architecture that backend.cmake could build for. */
#include "plugins-nextgen/amdgpu/amdgpu.h"
#include "plugins-nextgen/amdgpu/code_object.h"
#include "rr_amdgpu_architectures.h"

#include <string.h>

typedef struct task_code {
  const char *architecture;
  const char *bytes;
  const uint64_t *size;
} task_code;

#define DECLARE(architecture)                                                                      \
  extern const char rr_tasks_##architecture[];                                                     \
  extern const uint64_t rr_tasks_##architecture##_size;
RR_AMDGPU_ARCHITECTURES(DECLARE)

#define ENTRY(architecture)                                                                        \
  {#architecture, rr_tasks_##architecture, &rr_tasks_##architecture##_size},
static const task_code codes[] = {RR_AMDGPU_ARCHITECTURES(ENTRY){0}};

static const task_code *find_code(const char *architecture) {
  for (const task_code *code = codes; code->architecture; code++)
    if (strcmp(code->architecture, architecture) == 0)
      return code;
  return NULL;
}

bool rr_amdgpu_has_tasks_for(const char *architecture) {
  return find_code(architecture) != NULL;
}

static rr_status load_tasks(rr_amdgpu_device *device) {
  static const char *const names[RR_TASK_KINDS] = RR_TASK_KERNEL_NAMES;
  const task_code *code = find_code(device->base.architecture);
  if (!code)
    return RR_FAIL(RR_ERR_UNSUPPORTED, "this build has no task kernels for %s",
                   device->base.architecture);
  rr_image *image;
  RR_TRY(rr_amdgpu_load_image(&device->base, code->bytes, *code->size, NULL, &image));
  rr_kernel *kernels[RR_TASK_KINDS];
  rr_status status = RR_OK;
  for (int kind = 0; kind < RR_TASK_KINDS && status == RR_OK; kind++)
    status = rr_amdgpu_find_kernel(image, names[kind], &kernels[kind]);
  if (status == RR_OK)
    memcpy((void *)device->tasks, (const void *)kernels, sizeof kernels);
  else
    rr_amdgpu_unload_image(image);
  return status;
}

rr_status rr_amdgpu_task_kernel(rr_device *base, rr_task_kind kind, rr_kernel **kernel) {
  rr_amdgpu_device *device = rr_amdgpu_device_of(base);
  pthread_mutex_lock(&device->lock);
  rr_status status = device->tasks[kind] ? RR_OK : load_tasks(device);
  *kernel = device->tasks[kind];
  pthread_mutex_unlock(&device->lock);
  return status;
}
