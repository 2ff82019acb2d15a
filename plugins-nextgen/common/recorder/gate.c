#include "plugins-nextgen/common/recorder/gate.h"

#include "base/os/fork.h"
#include "base/os/thread_pool.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct gate_state {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  atomic_uint inside; /* threads */
  atomic_bool is_shut;
  bool is_held;      /* still true when others have pushed the gate open */
  uint64_t gives_at; /* when they may; 0 for never */
} gate_state;

#define OPEN_GATE {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

static gate_state gate = OPEN_GATE;
static _Thread_local unsigned depth;
static _Thread_local bool is_holder;

static void reset_in_child(void) {
  gate = (gate_state)OPEN_GATE;
  gate.inside = depth > 0;
  is_holder = false;
}

__attribute__((constructor)) static void watch_forks(void) {
  rr_watch_forks(RR_FORK_GATE, NULL, reset_in_child);
}

/* With the lock held. */
static void wait_while_shut(void) {
  while (gate.is_shut) {
    if (!gate.gives_at) {
      pthread_cond_wait(&gate.changed, &gate.lock);
    } else if (rr_now() < gate.gives_at) {
      rr_wait_until(&gate.changed, &gate.lock, gate.gives_at);
    } else {
      gate.is_shut = false;
      pthread_cond_broadcast(&gate.changed);
    }
  }
}

static void step_out(void) {
  gate.inside--;
  if (!gate.is_shut)
    return;
  pthread_mutex_lock(&gate.lock);
  pthread_cond_broadcast(&gate.changed);
  pthread_mutex_unlock(&gate.lock);
}

void rr_gate_enter(void) {
  if (depth++ || is_holder)
    return;
  gate.inside++;
  if (!gate.is_shut)
    return;
  step_out();
  pthread_mutex_lock(&gate.lock);
  wait_while_shut();
  gate.inside++;
  pthread_mutex_unlock(&gate.lock);
}

void rr_gate_leave(void) {
  if (--depth == 0 && !is_holder)
    step_out();
}

/* With the lock held. */
static void open_gate(void) {
  gate.is_held = gate.is_shut = false;
  gate.gives_at = 0;
  pthread_cond_broadcast(&gate.changed);
}

/* With the lock held. */
static rr_status shut_gate(uint64_t patience) {
  wait_while_shut();
  if (gate.is_held)
    return RR_FAIL(RR_ERR_TIMEOUT, "an earlier recorded launch is still running");
  gate.is_held = gate.is_shut = true;
  uint64_t deadline = rr_now() + patience;
  /* The first count of 0 decides, since a thread that is turned away counts for an instant. */
  for (bool may_wait = true; gate.inside;) {
    if (!may_wait) {
      open_gate();
      return RR_FAIL(RR_ERR_TIMEOUT,
                     "the device did not drain: another thread was still using it after %s",
                     rr_time_text(patience).text);
    }
    may_wait = rr_wait_until(&gate.changed, &gate.lock, deadline);
  }
  return RR_OK;
}

rr_status rr_gate_hold(uint64_t patience) {
  if (is_holder)
    return RR_FAIL(RR_ERR_TIMEOUT, "it was launched from inside another recorded kernel");
  if (depth)
    step_out();
  pthread_mutex_lock(&gate.lock);
  rr_status status = shut_gate(patience);
  is_holder = status == RR_OK;
  gate.inside += depth && !is_holder;
  pthread_mutex_unlock(&gate.lock);
  return status;
}

void rr_gate_release(void) {
  pthread_mutex_lock(&gate.lock);
  is_holder = false;
  gate.inside += depth > 0;
  open_gate();
  pthread_mutex_unlock(&gate.lock);
}

/* The kernel may itself have called exit, on another thread, and then it never ends. */
static void give_way_at_exit(void) {
  pthread_mutex_lock(&gate.lock);
  gate.gives_at = gate.gives_at ? rr_now() : 0;
  pthread_cond_broadcast(&gate.changed);
  pthread_mutex_unlock(&gate.lock);
}

void rr_gate_kernel_starts(uint64_t patience) {
  static bool watches_exit; /* from now, so as to come before the runtime's own handler */
  watches_exit = watches_exit || atexit(give_way_at_exit) == 0;
  pthread_mutex_lock(&gate.lock);
  gate.gives_at = rr_now() + patience;
  pthread_cond_broadcast(&gate.changed);
  pthread_mutex_unlock(&gate.lock);
}

bool rr_gate_kernel_ends(void) {
  pthread_mutex_lock(&gate.lock);
  gate.gives_at = 0;
  bool stayed_alone = gate.is_shut;
  pthread_mutex_unlock(&gate.lock);
  return stayed_alone;
}
