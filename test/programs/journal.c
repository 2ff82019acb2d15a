/* Whole runs, for the journal. */
// FLAGS: -lpthread -D_GNU_SOURCE
#include "program.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { CELLS = 20000, THREADS = 3 };

static void relax(double *next, const double *field, int bad_cell) {
#pragma omp target teams distribute parallel for // relax
  for (int i = 1; i < CELLS - 1; i++)
    next[i] = i == bad_cell ? NAN : (field[i - 1] + field[i] + field[i + 1]) / 3;
}

static long take_back(double *field, const double *next, double gain) {
  long warm = 0;
#pragma omp target teams distribute parallel for reduction(+ : warm) // take back
  for (int i = 1; i < CELLS - 1; i++) {
    field[i] = gain * next[i];
    warm += field[i] > 1;
  }
  return warm;
}

/* The C library's own dlsym finds the driver's function, and not the recorder's hook. */
static void write_past_cuda_hooks(double *on_device, double value) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  EXPECT(driver != NULL);
  void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
  int (*copy)(void *, const void *, size_t) = look_up(driver, "cuMemcpyHtoD_v2");
  int (*synchronize)(void) = look_up(driver, "cuCtxSynchronize");
  EXPECT(copy(on_device, &value, sizeof value) == 0 && synchronize() == 0);
}

/* STEPS [WHAT STEP]: two launches a step. What happens in that step is told by a number. */
enum {
  NOTHING,
  KERNEL_NAN,
  COPIED_NAN,
  OTHER_GAIN,
  COPIED_VALUE,
  KILLED,
  SIGNALLED,
  POKED,
  POKED_BY_CUDA
};

static void heat(void) {
  long steps = next_number(50), what = next_number(NOTHING), when = next_number(0);
  double *field = calloc(CELLS, sizeof *field), *next = calloc(CELLS, sizeof *next);
  for (int i = 0; i < CELLS; i++)
    field[i] = i % 7;
#pragma omp target data map(tofrom : field[ : CELLS]) map(to : next[ : CELLS])
  for (long step = 1; step <= steps; step++) {
    long now = step == when ? what : NOTHING;
    if (now == COPIED_NAN || now == COPIED_VALUE) {
      field[9000] = now == COPIED_NAN ? INFINITY : 42;
#pragma omp target update to(field[9000 : 1])
    }
    if (now == KILLED || now == SIGNALLED)
      (void)raise(now == KILLED ? SIGKILL : SIGUSR1);
    if (now == POKED) /* only on the host device, where no hook sees it */
      ((double *)omp_get_mapped_ptr(next, omp_get_default_device()))[0] = 5;
    if (now == POKED_BY_CUDA)
      write_past_cuda_hooks(omp_get_mapped_ptr(next, omp_get_default_device()), 5);
    relax(next, field, now == KERNEL_NAN ? 12345 : 0);
    EXPECT(take_back(field, next, now == OTHER_GAIN ? 2 : 1) > 0);
  }
  free(field);
  free(next);
}

typedef struct cell {
  int id;
  float speed[3];
  long owner;
  double density;
} cell;

/* The integers have the bits of a NaN all along. */
static void cells(void) {
  static cell grid[5000];
  for (int i = 0; i < 5000; i++)
    grid[i] = (cell){-1, {1, 2, 3}, -1, 1};
#pragma omp target data map(tofrom : grid)
  for (int step = 1; step <= 9; step++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 5000; i++) {
      grid[i].speed[2] /= (float)(step != 7 || i != 4321);
      grid[i].density += step <= 4 && i == 40;
    }
  }
}

/* The order of the additions comes from the clock, as on a GPU it comes from the scheduler. */
static void add_up(float *sum) {
#pragma omp target map(tofrom : sum[ : 2]) // add up
  {
    unsigned start = (unsigned)__builtin_readcyclecounter();
    for (unsigned i = 0; i < 1000; i++) {
#pragma omp atomic
      sum[0] += 1.0F / (float)((start + i) % 1000 + 1);
    }
    sum[1] = (float)(start % (1 << 24));
  }
}

static void add_at_once(float *sum) {
#pragma omp target teams distribute parallel for map(tofrom : sum[ : 2]) // add at once
  for (int i = 0; i < 1 << 20; i++) {
#pragma omp atomic
    sum[0] += 1.0F / (float)(i % 1000 + 1);
  }
}

/* [AT_ONCE] */
static void atomics(void) {
  long is_at_once = next_number(0);
  float sum[2] = {0};
#pragma omp target data map(tofrom : sum)
  for (int step = 1; step <= 6; step++) {
#pragma omp target
    sum[0] /= 2;
    if (step % 2 == 0)
      (is_at_once ? add_at_once : add_up)(sum);
  }
  EXPECT(sum[0] > 7);
}

static void crash(void) {
  int counts[4] = {0};
#pragma omp target data map(tofrom : counts)
  for (long step = 1; step <= 9; step++) {
#pragma omp target
    counts[step == 6 ? 1L << 36 : 0]++;
  }
}

/* One launch in a hundred has another trip count, and it is the first. */
static void rare_first(void) {
  static double halo[96 * 1024];
#pragma omp target data map(tofrom : halo)
  for (int step = 0; step <= 300; step++) {
    int count = (step ? 48 : 96) * 1024;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++)
      halo[i] += 1;
  }
}

/* Each kernel adds to whatever its new allocation holds. */
static void leftovers(void) {
  static const int lengths[] = {9000, 9000, 5000, 9000, 9000, 9000, 9000, 6 << 20, 6 << 20, 9000};
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
    unsigned *words = device_allocate(lengths[i] * sizeof *words);
    unsigned *more = i % 3 ? words : device_allocate(5000 * sizeof *more);
#pragma omp target teams distribute parallel for is_device_ptr(words, more)
    for (int j = 0; j < 5000; j++)
      more[j] += 3 * j + 1, words[j] += j;
    if (more != words)
      device_free(more);
    device_free(words);
  }
}

/* WAY: a kernel computes with a number that has the bits of a device address. It gets there before
 * the first launch, in a small copy, in a large one, or as an argument. */
enum { IN_KEYFRAME, IN_SMALL_COPY, IN_LARGE_COPY, AS_ARGUMENT };

static void lookalike(void) {
  long way = next_number(IN_KEYFRAME);
  static uint64_t numbers[CELLS];
  uint64_t *result = device_allocate(sizeof *result), *source = device_allocate(sizeof numbers);
  for (int step = 0; step < 2; step++) {
    uint64_t number = step == (way != IN_KEYFRAME) ? (uintptr_t)result : 0;
    uint64_t argument = way == AS_ARGUMENT ? number : 0;
    numbers[0] = number - argument;
    upload(source, numbers, way == IN_LARGE_COPY ? sizeof numbers : sizeof *numbers);
    const void *untyped = source;
#pragma omp target is_device_ptr(result, untyped) firstprivate(argument)
    *result += (*(const uint64_t *)untyped + argument) >> 40;
  }
  device_free(source);
  device_free(result);
}

/* A random program for each thread, on arrays of its own, which the host computes too. */
enum { ARRAYS = 4, LONGEST = 40000 };

typedef struct worker {
  uint64_t state;
  int index, steps, lengths[ARRAYS];
  unsigned *device[ARRAYS], *host[ARRAYS];
} worker;

static unsigned below(worker *self, unsigned limit) {
  self->state = self->state * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(self->state >> 33) % limit;
}

/* Each thread has its own kernel, so that its launches have the same numbers in every run. */
static void stir(int thread, unsigned *to, const unsigned *from, int count, unsigned by) {
  // NOLINTNEXTLINE(bugprone-branch-clone): it does not look into the regions
  if (thread == 0) {
#pragma omp target teams distribute parallel for is_device_ptr(to, from)
    for (int i = 0; i < count; i++)
      to[i] = to[i] * by + from[i];
  } else if (thread == 1) {
#pragma omp target teams distribute parallel for is_device_ptr(to, from)
    for (int i = 0; i < count; i++)
      to[i] = from[i] + to[i] * by;
  } else {
#pragma omp target teams distribute parallel for is_device_ptr(to, from)
    for (int i = 0; i < count; i++)
      to[i] = by * to[i] + from[i];
  }
}

/* The runtime keeps small blocks for reuse, with what they held, so these are all larger. */
static void renew(worker *self, int array) {
  if (self->device[array])
    device_free(self->device[array]);
  int length = self->lengths[array] = 3000 + (int)below(self, LONGEST - 3000);
  self->device[array] = device_allocate(length * sizeof(unsigned));
  for (int i = 0; i < length; i++) /* spread out, since two small numbers can look like a pointer */
    self->host[array][i] = below(self, 1000) * 2654435761u;
  upload(self->device[array], self->host[array], length * sizeof(unsigned));
}

static void take_step(worker *self) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int to = (int)below(self, ARRAYS), from = (to + 1 + (int)below(self, ARRAYS - 1)) % ARRAYS;
  int room = self->lengths[to] < self->lengths[from] ? self->lengths[to] : self->lengths[from];
  int first = (int)below(self, room),
      count = 1 + (int)below(self, below(self, 2) ? room - first : 1);
  size_t size = count * sizeof(unsigned), offset = first * sizeof(unsigned);
  unsigned what = below(self, 8), by = below(self, 9);
  if (what == 0) {
    renew(self, to);
  } else if (what == 1) {
    memset(self->host[to] + first, (int)by, size);
    upload(self->device[to] + first, self->host[to] + first, size);
  } else if (what == 2) {
    memcpy(self->host[to] + first, self->host[from], size);
    EXPECT(
        !omp_target_memcpy(self->device[to], self->device[from], size, offset, 0, device, device));
  } else if (what == 3) {
    unsigned *seen = malloc(size);
    EXPECT(!omp_target_memcpy(seen, self->device[to], size, 0, offset, host, device));
    EXPECT(memcmp(seen, self->host[to] + first, size) == 0);
    free(seen);
  } else {
    for (int i = 0; i < room; i++)
      self->host[to][i] = self->host[to][i] * by + self->host[from][i];
    stir(self->index, self->device[to], self->device[from], room, by);
  }
}

static void *work(void *argument) {
  worker *self = argument;
  for (int i = 0; i < ARRAYS; i++) {
    self->host[i] = malloc(LONGEST * sizeof(unsigned));
    renew(self, i);
  }
  for (int i = 0; i < self->steps; i++)
    take_step(self);
  for (int i = 0; i < ARRAYS; i++) {
    device_free(self->device[i]);
    free(self->host[i]);
  }
  return NULL;
}

/* SEED THREADS STEPS */
static void shuffled(void) {
  long seed = next_number(1), count = next_number(1), steps = next_number(40);
  worker workers[THREADS];
  pthread_t threads[THREADS];
  EXPECT(count <= THREADS);
  /* The runtime starts on one thread, and takes its own memory before any is freed and reused. */
#pragma omp target
  {
  }
  for (int i = 0; i < count; i++) {
    workers[i] = (worker){.state = (uint64_t)(seed * THREADS + i), .index = i, .steps = (int)steps};
    EXPECT(!pthread_create(&threads[i], NULL, work, &workers[i]));
  }
  for (int i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
}

MAIN(CASE(heat), CASE(cells), CASE(atomics), CASE(crash), CASE(rare_first), CASE(leftovers),
     CASE(lookalike), CASE(shuffled))
