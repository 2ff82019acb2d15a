/* What the parts behind twin.h ask of each other. */
#ifndef TWIN_INTERNAL_H
#define TWIN_INTERNAL_H

#include "test/sim/twin.h"

enum { TWIN_PAGE = 4096, TWIN_MAX_THREADS = 1024 };

bool twin_protect_as(void *pages, uint64_t size, int protection, int domain);

/* Stores the twins in a program or library. */
bool twin_store_file(const char *path);
/* Marks the twin inside a file as being for no machine. Otherwise libomptarget gives it to the host
 * plugin, whose devices then come before the GPUs. */
bool twin_hide(const char *path);
/* Stores any shared object as the twin of a GPU image. For tools: it keeps both files mapped. */
bool twin_store_pair(const char *image_path, const char *twin_path);
/* The bytes of an image's twin, which the caller frees, or NULL. */
void *twin_fetch(const void *image);

/* The runtime's function of that name, or NULL. */
void *twin_runtime_function(const char *name);

/* What a GPU thread knows about itself. */
typedef struct twin_thread {
  const twin_launch *launch; /* with the geometry that is really run */
  uint32_t team[3];
  uint32_t number, count;             /* in the innermost parallel region */
  uint32_t outer_number, outer_count; /* in the outermost, while inside one that is serial */
  uint32_t level;
  uint32_t requested; /* by a num_threads clause, for the next region */
  void *shared;
  bool has_iterations; /* of a dynamically scheduled loop */
  int64_t first_iteration, last_iteration;
} twin_thread;

twin_thread *twin_this_thread(void);
/* Runs body(argument) as each of `count` threads. */
void twin_parallel(uint32_t count, void (*body)(void *), void *argument);
void twin_barrier(void);

/* Calls a function whose arguments are all words. */
void twin_call(void *function, const uint64_t *arguments, size_t count);
/* Parks this stack in *from, and goes on with one that was parked. */
void twin_switch(void **from, void *to);

#endif
