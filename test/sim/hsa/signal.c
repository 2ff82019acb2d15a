/* Signals, and the thread that calls their handlers. */
#include "test/sim/hsa/sim.h"

enum { LIVE = 0x5167a1 };

typedef struct handler {
  struct handler *next;
  hsa_signal_t signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t value;
  hsa_amd_signal_handler function;
  void *argument;
} handler;

static handler *handlers;

hsa_signal_t sim_new_signal(hsa_signal_value_t value) {
  sim_signal *signal = sim_allocate(sizeof *signal);
  *signal = (sim_signal){.tag = LIVE, .value = value};
  return (hsa_signal_t){rr_address_of(signal)};
}

sim_signal *sim_find_signal(hsa_signal_t handle) {
  sim_signal *signal = rr_pointer(handle.handle);
  return signal && handle.handle % sizeof(uint64_t) == 0 && signal->tag == LIVE ? signal : NULL;
}

sim_signal *sim_use_signal(hsa_signal_t handle, const char *user) {
  sim_signal *signal = sim_find_signal(handle);
  if (!signal || signal->queue || sim.references == 0)
    sim_violation("%s uses a signal that is destroyed, a doorbell or none at all", user);
  return signal;
}

static bool holds(hsa_signal_t handle, hsa_signal_condition_t condition, hsa_signal_value_t value,
                  const char *user) {
  sim_signal *signal = sim_use_signal(handle, user);
  if (!signal->is_awaited)
    pthread_cond_broadcast(&sim.changed);
  signal->is_awaited = true;
  bool is_equal = signal->value == value, is_less = signal->value < value;
  return (bool[]){is_equal, !is_equal, is_less, !is_less}[condition];
}

bool sim_signal_is_zero(hsa_signal_t handle, const char *user) {
  return holds(handle, HSA_SIGNAL_CONDITION_EQ, 0, user);
}

void sim_complete(hsa_signal_t handle, const char *user) {
  if (handle.handle)
    sim_use_signal(handle, user)->value--;
  pthread_cond_broadcast(&sim.changed);
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *signal) {
  (void)attributes;
  SIM_ENTER();
  SIM_REQUIRE(signal && (count == 0 || consumers), INVALID_ARGUMENT);
  *signal = sim_new_signal(value);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  return hsa_amd_signal_create(value, count, consumers, 0, signal);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t handle) {
  SIM_ENTER();
  SIM_REQUIRE(handle.handle, INVALID_ARGUMENT);
  sim_signal *signal = sim_find_signal(handle);
  SIM_REQUIRE(signal && !signal->queue, INVALID_SIGNAL);
  signal->tag = 0;
  return HSA_STATUS_SUCCESS;
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t handle) {
  SIM_LOCK();
  return sim_use_signal(handle, __func__)->value;
}

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value) {
  SIM_LOCK();
  sim_signal *signal = sim_find_signal(handle);
  if (signal && signal->queue) {
    sim_ring_doorbell(signal->queue, (uint64_t)value);
  } else {
    signal = sim_use_signal(handle, __func__);
    signal->value = value;
    if (!signal->is_awaited)
      return;
    signal->is_awaited = false;
  }
  pthread_cond_broadcast(&sim.changed);
}

void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
  hsa_signal_store_screlease(handle, value);
}

void hsa_signal_subtract_screlease(hsa_signal_t handle, hsa_signal_value_t amount) {
  SIM_LOCK();
  sim_use_signal(handle, __func__)->value -= amount;
  pthread_cond_broadcast(&sim.changed);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t condition,
                                             hsa_signal_value_t value, uint64_t ticks,
                                             hsa_wait_state_t state) {
  (void)state;
  uint64_t deadline = rr_now() + rr_min(ticks, 3600 * RR_SECOND) * SIM_TICK_NS;
  SIM_LOCK();
  while (!holds(handle, condition, value, __func__) && rr_now() < deadline)
    sim_await_change(deadline);
  return sim_use_signal(handle, __func__)->value;
}

static handler *take_ready_handler(void) {
  for (handler **link = &handlers; *link; link = &(*link)->next) {
    handler *found = *link;
    if (holds(found->signal, found->condition, found->value, "a handler")) {
      *link = found->next;
      return found;
    }
  }
  return NULL;
}

static void add_handler(handler *added) {
  handler **link = &handlers;
  while (*link)
    link = &(*link)->next;
  added->next = NULL;
  *link = added;
  pthread_cond_broadcast(&sim.changed);
}

static void *call_handlers(void *unused) {
  twin_open_domains(0);
  pthread_mutex_lock(&sim.lock);
  for (;;) {
    handler *ready = take_ready_handler();
    if (!ready) {
      sim_await_change(0);
      continue;
    }
    hsa_signal_value_t value = sim_use_signal(ready->signal, "a handler")->value;
    pthread_mutex_unlock(&sim.lock);
    bool stays = ready->function(value, ready->argument);
    pthread_mutex_lock(&sim.lock);
    if (stays)
      add_handler(ready);
    else
      free(ready);
  }
  return unused;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t value, hsa_amd_signal_handler function,
                                          void *argument) {
  static bool has_thread;
  SIM_ENTER();
  SIM_REQUIRE(function, INVALID_ARGUMENT);
  SIM_REQUIRE(sim_find_signal(signal), INVALID_SIGNAL);
  handler *added = sim_allocate(sizeof *added);
  *added = (handler){NULL, signal, condition, value, function, argument};
  add_handler(added);
  if (!has_thread)
    sim_start_thread(call_handlers, NULL);
  has_thread = true;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  SIM_ENTER();
  int gpu = 0;
  const sim_signal *signal = sim_find_signal(handle);
  SIM_REQUIRE(time, INVALID_ARGUMENT);
  SIM_TRY(sim_find_agent(agent, &gpu));
  SIM_REQUIRE(signal, INVALID_SIGNAL);
  SIM_REQUIRE(gpu != SIM_CPU, INVALID_AGENT);
  if (signal->end == 0 || signal->value != 0)
    sim_violation("timestamps were read from a signal that no profiled queue has completed");
  *time = (hsa_amd_profiling_dispatch_time_t){signal->start, signal->end};
  return HSA_STATUS_SUCCESS;
}
