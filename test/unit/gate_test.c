#include "plugins-nextgen/common/recorder/gate.h"
#include "test/unit/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { PASSERS = 4, HOLDS = 1000000 };

static atomic_bool is_over;
static atomic_uint inside;
static sem_t has_entered, may_leave;

static void *pass_again_and_again(void *unused) {
  while (!is_over) {
    rr_gate_enter();
    inside++;
    inside--;
    rr_gate_leave();
  }
  return unused;
}

/* A thread that finds the gate shut is counted as inside for an instant, before it backs off. Only
 * under ThreadSanitizer is that long enough to be met often. */
static void a_thread_that_is_turned_away_is_no_timeout(void) {
  pthread_t passers[PASSERS];
  for (size_t i = 0; i < PASSERS; i++)
    CHECK(pthread_create(&passers[i], NULL, pass_again_and_again, NULL) == 0);
  for (size_t i = 0; i < HOLDS; i++) {
    CHECK_OK(rr_gate_hold(100 * RR_SECOND));
    CHECK_EQUAL(inside, 0);
    rr_gate_release();
  }
  is_over = true;
  for (size_t i = 0; i < PASSERS; i++)
    pthread_join(passers[i], NULL);
}

static void *stay_inside(void *unused) {
  rr_gate_enter();
  sem_post(&has_entered);
  sem_wait(&may_leave);
  rr_gate_leave();
  return unused;
}

static void a_thread_that_stays_inside_is_a_timeout(void) {
  sem_init(&has_entered, 0, 0);
  sem_init(&may_leave, 0, 0);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, stay_inside, NULL) == 0);
  sem_wait(&has_entered);
  CHECK_FAILS(rr_gate_hold(RR_SECOND / 100), RR_ERR_TIMEOUT, "another thread was still using it");
  sem_post(&may_leave);
  CHECK_OK(rr_gate_hold(100 * RR_SECOND));
  rr_gate_release();
  pthread_join(thread, NULL);
}

int main(void) {
  RUN(a_thread_that_is_turned_away_is_no_timeout);
  RUN(a_thread_that_stays_inside_is_a_timeout);
}
