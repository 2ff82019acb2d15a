#include "base/os/thread_pool.h"

#include "base/fault.h"
#include "base/os/fork.h"
#include "base/os/pages.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first thread sheds the idle CPUs once it has had no work for this long and no job runs.
 * Doing so after every job would interrupt them all between one launch and the next. */
#define REST_TIME (RR_SECOND / 100)

typedef struct thread_pool {
  pthread_mutex_t turn; /* one job at a time */
  pthread_mutex_t lock;
  pthread_cond_t has_work, is_idle;
  unsigned threads;
  rr_job job;
  void *context;
  unsigned next_lane, lanes, running;
  bool has_worked; /* since the idle CPUs were last shed */
  rr_status status;
  rr_saved_error message;
} thread_pool;

#define EMPTY_POOL                                                                                 \
  {.turn = PTHREAD_MUTEX_INITIALIZER,                                                              \
   .lock = PTHREAD_MUTEX_INITIALIZER,                                                              \
   .has_work = PTHREAD_COND_INITIALIZER,                                                           \
   .is_idle = PTHREAD_COND_INITIALIZER}

static thread_pool pool = EMPTY_POOL;
static pthread_once_t prepare_once = PTHREAD_ONCE_INIT;
static cpu_set_t cpus;

static void forget_threads(void) {
  pool = (thread_pool)EMPTY_POOL;
}

static void prepare_pool(void) {
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    CPU_ZERO(&cpus);
  rr_watch_forks(RR_FORK_THREAD_POOL, NULL, forget_threads);
}

unsigned rr_pool_size(void) {
  pthread_once(&prepare_once, prepare_pool);
  return CPU_COUNT(&cpus) ? (unsigned)rr_min((unsigned)CPU_COUNT(&cpus), RR_MAX_POOL_SIZE)
                          : RR_MAX_POOL_SIZE;
}

rr_status rr_start_thread(void *(*run)(void *argument), void *argument) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  pthread_once(&prepare_once, prepare_pool);
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < RR_COUNT_OF(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread;
  int error = rr_fault("thread.create") ? EAGAIN : pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (error)
    return RR_FAIL(RR_ERR_NO_MEMORY, "cannot start a thread: %s", strerror(error));
  if (CPU_COUNT(&cpus))
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  pthread_setname_np(thread, "omp-rr");
  pthread_detach(thread);
  return RR_OK;
}

/* The conditions go by the time of day, which may be set meanwhile, so no wait is long. */
bool rr_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline) {
  uint64_t left = deadline - rr_min(deadline, rr_now());
  struct timespec time = rr_time_of_day_in(rr_min(left, RR_SECOND));
  return pthread_cond_timedwait(condition, mutex, &time) != ETIMEDOUT || rr_now() < deadline;
}

uint32_t rr_thread_id(void) {
  return (uint32_t)syscall(SYS_gettid);
}

/* Called and left with the lock held. */
static void run_next_lane(void) {
  unsigned lane = pool.next_lane++;
  pool.running++;
  pthread_mutex_unlock(&pool.lock);
  rr_status status = pool.job(pool.context, lane);
  pthread_mutex_lock(&pool.lock);
  if (status != RR_OK && pool.status == RR_OK) {
    pool.status = status;
    pool.message = rr_save_error();
  }
  if (--pool.running == 0)
    pthread_cond_signal(&pool.is_idle);
}

/* Called and left with the lock held. Returns early if a job comes. */
static void rest_and_shed_cpus(void *scratch) {
  if (rr_wait_until(&pool.has_work, &pool.lock, rr_now() + REST_TIME) || pool.running)
    return;
  pool.has_worked = false;
  pthread_mutex_unlock(&pool.lock);
  rr_pages_shed_idle_cpus(scratch);
  pthread_mutex_lock(&pool.lock);
}

/* Only the first thread has a `scratch`. */
static void *serve(void *scratch) {
  pthread_mutex_lock(&pool.lock);
  for (;;) {
    if (pool.next_lane < pool.lanes)
      run_next_lane();
    else if (scratch && pool.has_worked)
      rest_and_shed_cpus(scratch);
    else
      pthread_cond_wait(&pool.has_work, &pool.lock);
  }
  return NULL;
}

static bool add_thread(void) {
  void *scratch = NULL;
  if (!pool.threads && rr_pages_allocate(RR_HUGE_PAGE_SIZE, &scratch) != RR_OK)
    return false;
  if (rr_start_thread(serve, scratch) == RR_OK)
    return true;
  if (scratch)
    rr_pages_free(scratch, RR_HUGE_PAGE_SIZE);
  return false;
}

rr_status rr_pool_run(unsigned lanes, rr_job job, void *context) {
  lanes = (unsigned)rr_min(lanes, rr_pool_size());
  if (lanes <= 1)
    return job(context, 0);
  pthread_mutex_lock(&pool.turn);
  while (pool.threads < lanes - 1 && add_thread())
    pool.threads++;
  pthread_mutex_lock(&pool.lock);
  pool.job = job;
  pool.context = context;
  pool.next_lane = 0;
  pool.lanes = lanes;
  pool.status = RR_OK;
  pool.has_worked = true;
  pthread_cond_broadcast(&pool.has_work);
  run_next_lane();
  pool.lanes = 0; /* a lane that has not started would find nothing left */
  while (pool.running)
    pthread_cond_wait(&pool.is_idle, &pool.lock);
  rr_status status = pool.status;
  if (status != RR_OK)
    rr_set_error("%s", pool.message.text);
  pthread_mutex_unlock(&pool.lock);
  pthread_mutex_unlock(&pool.turn);
  return status;
}

typedef struct loop {
  atomic_uint_fast64_t next;
  uint64_t count, grain;
  rr_status (*visit)(void *context, uint64_t index);
  void *context;
} loop;

static rr_status run_loop(void *context, unsigned lane) {
  (void)lane;
  loop *shared = context;
  for (uint64_t first; (first = atomic_fetch_add(&shared->next, shared->grain)) < shared->count;) {
    for (uint64_t i = first; i < rr_min(first + shared->grain, shared->count); i++) {
      rr_status status = shared->visit(shared->context, i);
      if (status != RR_OK) {
        shared->next = shared->count;
        return status;
      }
    }
  }
  return RR_OK;
}

rr_status rr_pool_for_each(uint64_t count, uint64_t grain,
                           rr_status (*visit)(void *context, uint64_t index), void *context) {
  loop shared = {.count = count, .grain = grain, .visit = visit, .context = context};
  return rr_pool_run((unsigned)rr_min(count / grain, RR_MAX_POOL_SIZE), run_loop, &shared);
}
