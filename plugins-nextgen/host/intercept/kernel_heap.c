#include "plugins-nextgen/host/intercept/intercept.h"

#include <dlfcn.h>

static atomic_long blocks;
static void *(*real_new)(size_t size);
static void (*real_delete)(void *block);

bool rr_host_kernels_hold_heap(void) {
  return blocks > 0;
}

static void *counted(void *block) {
  blocks += block != NULL;
  return block;
}

static void *counted_malloc(size_t size) {
  return counted(malloc(size));
}

static void *counted_calloc(size_t count, size_t size) {
  return counted(calloc(count, size));
}

static void *counted_aligned_alloc(size_t alignment, size_t size) {
  return counted(aligned_alloc(alignment, size));
}

static void *counted_realloc(void *block, size_t size) {
  return block ? realloc(block, size) : counted_malloc(size);
}

static void counted_free(void *block) {
  blocks -= block != NULL;
  free(block);
}

static void *counted_new(size_t size) {
  return counted(real_new(size));
}

static void counted_delete(void *block) {
  blocks -= block != NULL;
  real_delete(block);
}

void rr_host_watch_heap(const void *inside_image) {
  rr_redirect_import(inside_image, "malloc", (void *)counted_malloc);
  rr_redirect_import(inside_image, "calloc", (void *)counted_calloc);
  rr_redirect_import(inside_image, "aligned_alloc", (void *)counted_aligned_alloc);
  rr_redirect_import(inside_image, "realloc", (void *)counted_realloc);
  rr_redirect_import(inside_image, "free", (void *)counted_free);

  real_new = rr_real_dlsym(RTLD_DEFAULT, "_Znwm");
  real_delete = rr_real_dlsym(RTLD_DEFAULT, "_ZdlPv");
  if (!real_new || !real_delete)
    return;
  /* C++ defines the array and sized forms by these two. */
  static const char *const deletes[] = {"_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"};
  rr_redirect_import(inside_image, "_Znwm", (void *)counted_new);
  rr_redirect_import(inside_image, "_Znam", (void *)counted_new);
  for (size_t i = 0; i < RR_COUNT_OF(deletes); i++)
    rr_redirect_import(inside_image, deletes[i], (void *)counted_delete);
}
