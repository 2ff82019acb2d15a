/* Hooks on loading code. LLVM 19 deserializes a code object and later releases make a reader of it;
 * either is then loaded into an executable, whose addresses are known once it is frozen. */
#include "plugins-nextgen/amdgpu/code_object.h"
#include "plugins-nextgen/amdgpu/intercept/hooks.h"

#include <string.h>

/* The bytes behind the handle of a code object or of a reader. */
typedef struct source {
  uint64_t handle;
  void *code;
  size_t size;
} source;

typedef RR_ARRAY(rr_amdgpu_image *) image_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RR_ARRAY(source) sources;
static image_list loading, frozen;

static rr_status add_source(uint64_t handle, const void *code, size_t size) {
  source added = {handle, malloc(size), size};
  if (!added.code)
    return RR_OUT_OF_MEMORY();
  memcpy(added.code, code, size);
  pthread_mutex_lock(&lock);
  rr_status status = RR_PUSH(&sources, added);
  pthread_mutex_unlock(&lock);
  if (status != RR_OK)
    free(added.code);
  return status;
}

/* With no code if the handle is unknown. */
static source find_source(uint64_t handle, bool removes) {
  source found = {0};
  pthread_mutex_lock(&lock);
  RR_EACH (item, &sources) {
    if (item->handle != handle)
      continue;
    found = *item;
    if (removes)
      *item = sources.items[--sources.count];
    break;
  }
  pthread_mutex_unlock(&lock);
  return found;
}

/* Destroys the image if it cannot be listed. */
static rr_status add_image(image_list *list, rr_amdgpu_image *image) {
  pthread_mutex_lock(&lock);
  rr_status status = RR_PUSH(list, image);
  pthread_mutex_unlock(&lock);
  if (status != RR_OK)
    rr_amdgpu_image_destroy(image);
  return status;
}

/* Removes and gives one of the executable's images; NULL when there are no more. */
static rr_amdgpu_image *take_image(image_list *list, hsa_executable_t executable) {
  rr_amdgpu_image *found = NULL;
  pthread_mutex_lock(&lock);
  RR_EACH (item, list) {
    if ((*item)->executable.handle == executable.handle) {
      found = *item;
      *item = list->items[--list->count];
      break;
    }
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static hsa_status_t note_load(hsa_status_t status, hsa_executable_t executable, hsa_agent_t agent,
                              uint64_t handle) {
  source found = find_source(handle, false);
  rr_device *device =
      status == HSA_STATUS_SUCCESS && found.code ? rr_amdgpu_device_for(agent) : NULL;
  rr_amdgpu_image *image = NULL;
  if (device && rr_amdgpu_or_stop(rr_amdgpu_image_create(device, found.code, found.size, &image))) {
    image->executable = executable;
    rr_amdgpu_or_stop(add_image(&loading, image));
  }
  return status;
}

rr_kernel *rr_amdgpu_program_kernel(rr_address descriptor) {
  rr_kernel *kernel = NULL;
  rr_status status = RR_OK;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < frozen.count && !kernel && status == RR_OK; i++)
    status = rr_amdgpu_kernel_at(frozen.items[i], descriptor, &kernel);
  pthread_mutex_unlock(&lock);
  return rr_amdgpu_or_stop(status) ? kernel : NULL;
}

static hsa_status_t hook_hsa_code_object_deserialize(void *code, size_t size, const char *options,
                                                     hsa_code_object_t *object) {
  hsa_status_t status = rr_hsa()->hsa_code_object_deserialize(code, size, options, object);
  if (status == HSA_STATUS_SUCCESS && RR_CALLED_BY_RUNTIME())
    rr_amdgpu_or_stop(add_source(object->handle, code, size));
  return status;
}

static hsa_status_t
hook_hsa_code_object_reader_create_from_memory(const void *code, size_t size,
                                               hsa_code_object_reader_t *reader) {
  hsa_status_t status = rr_hsa()->hsa_code_object_reader_create_from_memory(code, size, reader);
  if (status == HSA_STATUS_SUCCESS && RR_CALLED_BY_RUNTIME())
    rr_amdgpu_or_stop(add_source(reader->handle, code, size));
  return status;
}

static hsa_status_t hook_hsa_code_object_destroy(hsa_code_object_t object) {
  free(find_source(object.handle, true).code);
  return rr_hsa()->hsa_code_object_destroy(object);
}

static hsa_status_t hook_hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
  free(find_source(reader.handle, true).code);
  return rr_hsa()->hsa_code_object_reader_destroy(reader);
}

static hsa_status_t hook_hsa_executable_load_code_object(hsa_executable_t executable,
                                                         hsa_agent_t agent,
                                                         hsa_code_object_t object,
                                                         const char *options) {
  return note_load(rr_hsa()->hsa_executable_load_code_object(executable, agent, object, options),
                   executable, agent, object.handle);
}

static hsa_status_t hook_hsa_executable_load_agent_code_object(hsa_executable_t executable,
                                                               hsa_agent_t agent,
                                                               hsa_code_object_reader_t reader,
                                                               const char *options,
                                                               hsa_loaded_code_object_t *loaded) {
  return note_load(
      rr_hsa()->hsa_executable_load_agent_code_object(executable, agent, reader, options, loaded),
      executable, agent, reader.handle);
}

static hsa_status_t hook_hsa_executable_freeze(hsa_executable_t executable, const char *options) {
  hsa_status_t status = rr_hsa()->hsa_executable_freeze(executable, options);
  rr_amdgpu_image *image;
  while (status == HSA_STATUS_SUCCESS && (image = take_image(&loading, executable))) {
    if (!rr_amdgpu_or_stop(rr_amdgpu_image_locate(image)))
      rr_amdgpu_image_destroy(image);
    else if (rr_amdgpu_or_stop(add_image(&frozen, image)) && rr_recorder_captures())
      rr_recorder_add_image(&image->base);
  }
  return status;
}

static hsa_status_t hook_hsa_executable_destroy(hsa_executable_t executable) {
  rr_amdgpu_image *image;
  while ((image = take_image(&loading, executable)))
    rr_amdgpu_image_destroy(image);
  while ((image = take_image(&frozen, executable))) {
    if (rr_recorder_captures())
      rr_recorder_remove_image(&image->base);
    rr_amdgpu_image_destroy(image);
  }
  return rr_hsa()->hsa_executable_destroy(executable);
}

#define HOOKS(X)                                                                                   \
  X(hsa_code_object_deserialize)                                                                   \
  X(hsa_code_object_destroy)                                                                       \
  X(hsa_code_object_reader_create_from_memory)                                                     \
  X(hsa_code_object_reader_destroy)                                                                \
  X(hsa_executable_load_code_object)                                                               \
  X(hsa_executable_load_agent_code_object)                                                         \
  X(hsa_executable_freeze)                                                                         \
  X(hsa_executable_destroy)

RR_AMDGPU_DEFINE_HOOKS(rr_amdgpu_image_hooks, HOOKS);
