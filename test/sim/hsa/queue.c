/* Queues, each with a packet processor on a thread of its own. */
#include "test/sim/hsa/sim.h"

enum { LIVE = 0x9e9e01, MAX_PRIVATE_SIZE = 262128 };

typedef union packet {
  uint32_t first_word;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
} packet;

typedef struct sim_queue {
  hsa_queue_t shown;
  uint32_t tag;
  int gpu;
  uint64_t read_index, write_index, rung;
  bool is_profiled, is_stopped;
  void (*callback)(hsa_status_t, hsa_queue_t *, void *);
  void *data;
} sim_queue;

/* Only the runtime's own queues will do: a copy of an hsa_queue_t has no tag behind it. */
static sim_queue *find_queue(const hsa_queue_t *shown) {
  sim_queue *queue = (sim_queue *)shown;
  const sim_signal *doorbell = shown ? sim_find_signal(shown->doorbell_signal) : NULL;
  return doorbell && doorbell->queue == queue && queue->tag == LIVE ? queue : NULL;
}

static sim_queue *use_queue(const hsa_queue_t *shown) {
  sim_queue *queue = find_queue(shown);
  if (!queue)
    sim_violation("an index was asked of a queue that is destroyed, or none at all");
  return queue;
}

static packet *slot_at(const sim_queue *queue, uint64_t index) {
  return (packet *)queue->shown.base_address + index % queue->shown.size;
}

static uint8_t type_at(const sim_queue *queue, uint64_t index) {
  return (uint8_t)__atomic_load_n(&slot_at(queue, index)->first_word, __ATOMIC_ACQUIRE);
}

void sim_ring_doorbell(sim_queue *queue, uint64_t index) {
  if (index >= queue->write_index)
    sim_violation("a doorbell was rung for a slot that nobody has claimed");
  if (index >= queue->read_index + queue->shown.size)
    sim_violation("a packet was written to a full queue");
  queue->rung = rr_max(queue->rung, index + 1);
}

static bool may_run(const sim_queue *queue) {
  return !queue->is_stopped && !sim.has_faulted;
}

static bool is_released(const hsa_barrier_and_packet_t *barrier) {
  bool all = true, any = false;
  for (size_t i = 0; i < RR_COUNT_OF(barrier->dep_signal); i++) {
    if (!barrier->dep_signal[i].handle)
      continue;
    bool is_zero = sim_signal_is_zero(barrier->dep_signal[i], "a barrier packet");
    all &= is_zero;
    any |= is_zero;
  }
  return (uint8_t)barrier->header == HSA_PACKET_TYPE_BARRIER_AND ? all : any;
}

static hsa_status_t execute(sim_queue *queue, const packet *taken) {
  uint8_t type = (uint8_t)taken->first_word;
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
    return sim_dispatch(queue->gpu, &taken->dispatch);
  SIM_REQUIRE(type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR,
              INVALID_PACKET_FORMAT);
  SIM_REQUIRE(!taken->barrier.reserved0 && !taken->barrier.reserved1 && !taken->barrier.reserved2,
              INVALID_PACKET_FORMAT);
  while (may_run(queue) && !is_released(&taken->barrier))
    sim_await_change(0);
  return HSA_STATUS_SUCCESS;
}

static void report_error(sim_queue *queue, hsa_status_t status) {
  queue->is_stopped = true;
  if (!queue->callback)
    sim_violation("a queue without a callback has error %#x", status);
  pthread_mutex_unlock(&sim.lock);
  queue->callback(status, &queue->shown, queue->data);
  pthread_mutex_lock(&sim.lock);
}

/* The slot is free again, and the read index past it, before the packet has even started. */
static void process_next(sim_queue *queue) {
  packet *slot = slot_at(queue, queue->read_index), taken = *slot;
  __atomic_store_n(&slot->first_word, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
  queue->read_index++;
  uint64_t start = rr_now() / SIM_TICK_NS;
  hsa_status_t status = execute(queue, &taken);
  if (!may_run(queue))
    return;
  if (status != HSA_STATUS_SUCCESS) {
    report_error(queue, status);
    return;
  }
  hsa_signal_t completion = taken.dispatch.completion_signal;
  if (completion.handle && queue->is_profiled) {
    sim_signal *signal = sim_use_signal(completion, "a packet");
    signal->start = start;
    signal->end = rr_now() / SIM_TICK_NS;
  }
  sim_complete(completion, "a packet");
}

/* It needs a doorbell to wake, but once awake it takes every packet that it finds. */
static void *process(void *argument) {
  sim_queue *queue = argument;
  SIM_LOCK();
  for (bool is_awake = false; may_run(queue);) {
    is_awake = (is_awake || queue->read_index < queue->rung) &&
               queue->read_index < queue->write_index &&
               type_at(queue, queue->read_index) != HSA_PACKET_TYPE_INVALID;
    if (is_awake)
      process_next(queue);
    else
      sim_await_change(0);
  }
  return NULL;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **result) {
  static uint64_t count;
  (void)group_size;
  SIM_ENTER();
  int gpu = 0;
  SIM_REQUIRE(result && size >= SIM_MIN_QUEUE && !(size & (size - 1)), INVALID_ARGUMENT);
  SIM_REQUIRE(type <= HSA_QUEUE_TYPE_SINGLE, INVALID_ARGUMENT);
  SIM_TRY(sim_find_agent(agent, &gpu));
  SIM_REQUIRE(gpu != SIM_CPU, INVALID_QUEUE_CREATION);
  SIM_REQUIRE(size <= SIM_MAX_QUEUE, OUT_OF_RESOURCES);
  SIM_REQUIRE(private_size == UINT32_MAX || private_size <= MAX_PRIVATE_SIZE, OUT_OF_RESOURCES);
  sim_queue *queue = sim_allocate(sizeof *queue);
  *queue = (sim_queue){.shown = {.type = type,
                                 .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                 .base_address = sim_allocate(size * sizeof(packet)),
                                 .doorbell_signal = sim_new_signal(0),
                                 .size = size,
                                 .id = count++},
                       .tag = LIVE,
                       .gpu = gpu,
                       .callback = callback,
                       .data = data};
  sim_find_signal(queue->shown.doorbell_signal)->queue = queue;
  for (uint32_t i = 0; i < size; i++)
    slot_at(queue, i)->first_word = HSA_PACKET_TYPE_INVALID;
  sim_start_thread(process, queue);
  *result = &queue->shown;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *shown) {
  SIM_ENTER();
  SIM_REQUIRE(shown, INVALID_ARGUMENT);
  sim_queue *queue = find_queue(shown);
  SIM_REQUIRE(queue, INVALID_QUEUE);
  queue->is_stopped = true;
  queue->tag = sim_find_signal(shown->doorbell_signal)->tag = 0;
  pthread_cond_broadcast(&sim.changed);
  return HSA_STATUS_SUCCESS;
}

/* The hardware reads the switch when it takes the queue on, so a later change may be missed. */
hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *shown, int enable) {
  SIM_ENTER();
  sim_queue *queue = find_queue(shown);
  SIM_REQUIRE(queue, INVALID_QUEUE);
  if (queue->write_index == 0)
    queue->is_profiled = enable;
  return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *shown) {
  SIM_LOCK();
  return use_queue(shown)->read_index;
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *shown) {
  SIM_LOCK();
  return use_queue(shown)->write_index;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *shown, uint64_t count) {
  SIM_LOCK();
  return (use_queue(shown)->write_index += count) - count;
}

void hsa_queue_store_write_index_relaxed(const hsa_queue_t *shown, uint64_t index) {
  SIM_LOCK();
  use_queue(shown)->write_index = index;
}

uint64_t hsa_queue_cas_write_index_relaxed(const hsa_queue_t *shown, uint64_t expected,
                                           uint64_t index) {
  SIM_LOCK();
  sim_queue *queue = use_queue(shown);
  uint64_t old = queue->write_index;
  if (old == expected)
    queue->write_index = index;
  return old;
}
