/* The OpenMP runtime that twins are bound to. It has libomp's entry points and a GPU's behaviour:
 * the launch decides the teams and threads. Only one thread runs at a time, so nothing is locked.
 * A function here leaves out the trailing arguments that it does not need. */
#include "test/sim/twin_internal.h"

#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_CAPTURES = 256 };

typedef struct outlined {
  void *function;
  uint64_t *arguments; /* two pointers to thread numbers, then the captures */
  size_t count;
} outlined;

static void call_outlined(void *argument) {
  const outlined *region = argument;
  twin_call(region->function, region->arguments, region->count);
}

static void fork_region(bool is_parallel, int count, void *function, va_list captures) {
  static const int32_t thread_number;
  if (count > MAX_CAPTURES)
    __builtin_trap();
  uint64_t arguments[2 + count];
  arguments[0] = arguments[1] = rr_address_of(&thread_number);
  for (int i = 0; i < count; i++)
    arguments[2 + i] = va_arg(captures, uint64_t);
  outlined region = {function, arguments, 2 + (size_t)count};
  const twin_thread *thread = twin_this_thread();
  uint32_t limit = thread->launch->threads[0];
  if (is_parallel)
    twin_parallel(thread->requested ? rr_min(thread->requested, limit) : limit, call_outlined,
                  &region);
  else
    call_outlined(&region);
}

static void fork_teams(void *location, int count, void *function, ...) {
  (void)location;
  va_list captures;
  va_start(captures, function);
  fork_region(false, count, function, captures);
  va_end(captures);
}

static void fork_threads(void *location, int count, void *function, ...) {
  (void)location;
  va_list captures;
  va_start(captures, function);
  fork_region(true, count, function, captures);
  va_end(captures);
}

static void request_threads(void *location, int32_t id, int32_t count) {
  (void)location, (void)id;
  twin_this_thread()->requested = count;
}

/* A parallel region whose `if` is false. */
static void begin_serial_region(void) {
  twin_thread *thread = twin_this_thread();
  if (thread->level++ == 1) {
    thread->outer_number = thread->number;
    thread->outer_count = thread->count;
  }
  thread->number = thread->requested = 0;
  thread->count = 1;
}

static void end_serial_region(void) {
  twin_thread *thread = twin_this_thread();
  if (--thread->level == 1) {
    thread->number = thread->outer_number;
    thread->count = thread->outer_count;
  }
}

/* libomp's numbers for schedules. */
enum { STATIC = 34, DISTRIBUTE_CHUNKED = 91, DISTRIBUTE = 92, MODIFIERS = 3 << 29 };

typedef struct share {
  int64_t first, last, stride;
  bool has_last_iteration;
} share;

/* This thread's or this team's first part of a loop, whose step the compiler has made 1. */
static share divide_loop(int32_t schedule, int64_t first, int64_t last, int64_t chunk) {
  const twin_thread *thread = twin_this_thread();
  schedule &= ~MODIFIERS;
  bool among_teams = schedule == DISTRIBUTE || schedule == DISTRIBUTE_CHUNKED;
  int64_t part = among_teams ? thread->team[0] : thread->number;
  int64_t parts = among_teams ? thread->launch->teams[0] : thread->count;
  int64_t count = last - first + 1;
  if (count <= 0)
    return (share){first, last, 1, false};
  if (schedule == STATIC || schedule == DISTRIBUTE) {
    int64_t each = count / parts, extra = count % parts;
    int64_t start = first + part * each + (part < extra ? part : extra);
    int64_t end = start + each + (part < extra) - 1;
    return (share){start, end, count, start <= end && end == last};
  }
  chunk = chunk < 1 ? 1 : chunk;
  int64_t start = first + part * chunk;
  return (share){start, start + chunk - 1, parts * chunk, (count - 1) / chunk % parts == part};
}

/* A dynamic schedule gives every iteration to the thread that asks first. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_LOOPS(suffix, type)                                                                 \
  static void static_loop_##suffix(void *location, int32_t id, int32_t schedule, int32_t *is_last, \
                                   type *first, type *last, type *stride, type step, type chunk) { \
    (void)location, (void)id, (void)step;                                                          \
    share mine = divide_loop(schedule, *first, *last, chunk);                                      \
    *first = (type)mine.first, *last = (type)mine.last, *stride = (type)mine.stride;               \
    *is_last = mine.has_last_iteration;                                                            \
  }                                                                                                \
  static void dynamic_loop_##suffix(void *location, int32_t id, int32_t schedule, type first,      \
                                    type last) {                                                   \
    (void)location, (void)id, (void)schedule;                                                      \
    twin_thread *thread = twin_this_thread();                                                      \
    thread->has_iterations = thread->number == 0 && first <= last;                                 \
    thread->first_iteration = first, thread->last_iteration = last;                                \
  }                                                                                                \
  static int next_chunk_##suffix(void *location, int32_t id, int32_t *is_last, type *first,        \
                                 type *last, type *stride) {                                       \
    (void)location, (void)id;                                                                      \
    twin_thread *thread = twin_this_thread();                                                      \
    if (!thread->has_iterations)                                                                   \
      return 0;                                                                                    \
    thread->has_iterations = false;                                                                \
    *first = (type)thread->first_iteration, *last = (type)thread->last_iteration;                  \
    *stride = 1, *is_last = 1;                                                                     \
    return 1;                                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_LOOPS(4, int32_t)
DEFINE_LOOPS(4u, uint32_t)
DEFINE_LOOPS(8, int64_t)

static int zero(void) {
  return 0;
}

static int one(void) {
  return 1;
}

static void trap(void) {
  __builtin_trap();
}

static int is_first_thread(void) {
  return twin_this_thread()->number == 0;
}

static uint32_t thread_number(void) {
  return twin_this_thread()->number;
}

static uint32_t thread_count(void) {
  return twin_this_thread()->count;
}

static uint32_t level(void) {
  return twin_this_thread()->level;
}

static uint32_t block_id(int dimension) {
  return twin_this_thread()->team[dimension];
}

static uint32_t grid_size(int dimension) {
  return twin_this_thread()->launch->teams[dimension];
}

static uint32_t block_size(int dimension) {
  return twin_this_thread()->launch->threads[dimension];
}

static uint32_t thread_id(int dimension) {
  uint32_t number = thread_number();
  for (int i = 0; i < dimension; i++)
    number /= block_size(i);
  return number % block_size(dimension);
}

static uint32_t team_number(void) {
  return block_id(0);
}

static uint32_t team_count(void) {
  return grid_size(0);
}

static uint32_t thread_limit(void) {
  return block_size(0);
}

static int device_number(void) {
  return twin_this_thread()->launch->device_number;
}

static void *dynamic_shared_memory(void) {
  return twin_this_thread()->shared;
}

static double seconds(void) {
  return (double)rr_now() / (double)RR_SECOND;
}

/* The heap of device-side malloc, which no driver call knows about. Like a GPU's, it gives the
 * same addresses in every run. It is reused once all of it is free. */
static struct {
  pthread_mutex_t lock;
  char *base;
  uint64_t used, blocks;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *heap_allocate(size_t size) {
  const uint64_t capacity = 256 * RR_MIB;
  void *block = NULL;
  pthread_mutex_lock(&heap.lock);
  if (!heap.base)
    heap.base = mmap(rr_pointer(0x300205b00000), capacity, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (heap.base != MAP_FAILED && size <= capacity - heap.used) {
    block = heap.base + heap.used;
    heap.used += rr_round_up(size, 16);
    heap.blocks++;
  }
  pthread_mutex_unlock(&heap.lock);
  return block;
}

static void heap_free(void *block) {
  pthread_mutex_lock(&heap.lock);
  heap.blocks -= block && heap.blocks;
  if (heap.blocks == 0)
    heap.used = 0;
  pthread_mutex_unlock(&heap.lock);
}

static const struct {
  const char *names; /* each between spaces */
  void *function;
} functions[] = {
    {" __kmpc_fork_teams ", fork_teams},
    {" __kmpc_fork_call ", fork_threads},
    {" __kmpc_push_num_threads ", request_threads},
    {" __kmpc_serialized_parallel ", begin_serial_region},
    {" __kmpc_end_serialized_parallel ", end_serial_region},
    {" __kmpc_for_static_init_4 ", static_loop_4},
    {" __kmpc_for_static_init_4u ", static_loop_4u},
    {" __kmpc_for_static_init_8 __kmpc_for_static_init_8u ", static_loop_8},
    {" __kmpc_dispatch_init_4 ", dynamic_loop_4},
    {" __kmpc_dispatch_init_4u ", dynamic_loop_4u},
    {" __kmpc_dispatch_init_8 __kmpc_dispatch_init_8u ", dynamic_loop_8},
    {" __kmpc_dispatch_next_4 ", next_chunk_4},
    {" __kmpc_dispatch_next_4u ", next_chunk_4u},
    {" __kmpc_dispatch_next_8 __kmpc_dispatch_next_8u ", next_chunk_8},
    {" __kmpc_barrier __kmpc_end_reduce ompx_sync_block ompx_sync_block_acq_rel ", twin_barrier},
    {" __kmpc_reduce __kmpc_reduce_nowait ", one},
    {" __kmpc_single __kmpc_master __kmpc_masked ", is_first_thread},
    {" __kmpc_global_thread_num __kmpc_push_num_teams __kmpc_push_num_teams_51"
     " __kmpc_set_thread_limit __kmpc_push_proc_bind __kmpc_for_static_fini __kmpc_dispatch_deinit"
     " __kmpc_end_reduce_nowait __kmpc_end_single __kmpc_end_master __kmpc_end_masked"
     " __kmpc_critical __kmpc_end_critical __kmpc_flush omp_is_initial_device __cxa_atexit ",
     zero},
    {" omp_get_thread_num ", thread_number},
    {" omp_get_num_threads ", thread_count},
    {" omp_get_level omp_in_parallel ", level},
    {" omp_get_team_num ", team_number},
    {" omp_get_num_teams ", team_count},
    {" omp_get_thread_limit omp_get_max_threads ", thread_limit},
    {" omp_get_device_num ", device_number},
    {" omp_get_wtime ", seconds},
    {" ompx_block_id ", block_id},
    {" ompx_grid_dim ", grid_size},
    {" ompx_thread_id ", thread_id},
    {" ompx_block_dim ", block_size},
    {" llvm_omp_target_dynamic_shared_alloc llvm_omp_get_dynamic_shared ", dynamic_shared_memory},
    {" malloc omp_alloc _Znwm _Znam ", heap_allocate},
    {" free omp_free _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm ", heap_free},
    {" abort exit __assert_fail __cxa_pure_virtual ", trap},
    {" _ZSt9terminatev __cxa_begin_catch __gxx_personality_v0 ", trap},
};

void *twin_runtime_function(const char *name) {
  size_t length = strlen(name);
  for (size_t i = 0; i < RR_COUNT_OF(functions) && length; i++) {
    for (const char *at = functions[i].names; (at = strstr(at + 1, name));) {
      if (at[-1] == ' ' && at[length] == ' ')
        return functions[i].function;
    }
  }
  return NULL;
}
