/* Copies. The engine is as unhelpful as the specification allows: it puts a copy off until somebody
 * waits for it or some time has passed, and then takes the latest one first. */
#include "test/sim/hsa/sim.h"

#include <string.h>

enum { DELAY_NS = 2000000 };

typedef struct copy {
  struct copy *next;
  void *destination;
  const void *source;
  size_t size;
  int gpu;
  uint64_t due;
  hsa_signal_t completion;
  uint32_t dependency_count;
  hsa_signal_t dependencies[];
} copy;

static copy *pending; /* the latest first */

static bool is_released(const copy *item) {
  for (uint32_t i = 0; i < item->dependency_count; i++)
    if (!sim_signal_is_zero(item->dependencies[i], "a copy"))
      return false;
  return true;
}

/* If there is none, *wake is when to look again, or 0. */
static copy *take_ready(uint64_t *wake) {
  uint64_t now = rr_now();
  *wake = 0;
  for (copy **link = &pending; *link && !sim.has_faulted; link = &(*link)->next) {
    copy *item = *link;
    if (now < item->due && !sim_use_signal(item->completion, "a copy")->is_awaited) {
      *wake = item->due;
    } else if (is_released(item)) {
      *link = item->next;
      return item;
    }
  }
  return NULL;
}

static bool can_reach(const copy *item, const void *memory) {
  rr_address end = sim_reach(item->gpu, rr_address_of(memory), item->size);
  if (end == rr_address_of(memory) + item->size)
    return true;
  sim_report_memory_fault(item->gpu, end);
  return false;
}

static void *run_engine(void *unused) {
  pthread_mutex_lock(&sim.lock);
  for (;;) {
    uint64_t wake;
    copy *item = take_ready(&wake);
    if (!item) {
      sim_await_change(wake);
    } else if (can_reach(item, item->source) && can_reach(item, item->destination)) {
      pthread_mutex_unlock(&sim.lock);
      twin_open_domains(TWIN_ALL_DOMAINS);
      memmove(item->destination, item->source, item->size);
      twin_open_domains(0);
      pthread_mutex_lock(&sim.lock);
      sim_complete(item->completion, "a copy");
    }
    free(item);
  }
  return unused;
}

hsa_status_t hsa_amd_memory_async_copy(void *destination, hsa_agent_t to_agent, const void *source,
                                       hsa_agent_t from_agent, size_t size, uint32_t count,
                                       const hsa_signal_t *dependencies, hsa_signal_t completion) {
  static bool has_thread;
  SIM_ENTER();
  int to = 0, from = 0;
  SIM_REQUIRE(destination && source && !count == !dependencies, INVALID_ARGUMENT);
  SIM_TRY(sim_find_agent(to_agent, &to));
  SIM_TRY(sim_find_agent(from_agent, &from));
  SIM_REQUIRE(to != SIM_CPU || from != SIM_CPU, INVALID_AGENT);
  for (uint32_t i = 0; i < count; i++)
    SIM_REQUIRE(sim_find_signal(dependencies[i]), INVALID_SIGNAL);
  SIM_REQUIRE(sim_find_signal(completion), INVALID_SIGNAL);
  if (size == 0) /* and its signal is never completed */
    return HSA_STATUS_SUCCESS;
  copy *item = sim_allocate(sizeof *item + count * sizeof *dependencies);
  *item = (copy){.next = pending,
                 .destination = destination,
                 .source = source,
                 .size = size,
                 .gpu = from == SIM_CPU ? to : from,
                 .due = rr_now() + DELAY_NS,
                 .completion = completion,
                 .dependency_count = count};
  for (uint32_t i = 0; i < count; i++)
    item->dependencies[i] = dependencies[i];
  pending = item;
  if (!has_thread)
    sim_start_thread(run_engine, NULL);
  has_thread = true;
  pthread_cond_broadcast(&sim.changed);
  return HSA_STATUS_SUCCESS;
}

static bool is_on_gpu(const void *memory, size_t size) {
  unsigned gpus;
  hsa_amd_pointer_info_t info = sim_describe(rr_address_of(memory), &gpus);
  return info.type == HSA_EXT_POINTER_TYPE_HSA &&
         info.agentOwner.handle != sim_agent(SIM_CPU).handle &&
         rr_address_of(memory) + size <= rr_address_of(info.agentBaseAddress) + info.sizeInBytes;
}

/* Whatever it does not know for a GPU's it gives to the CPU, which cannot read a mapping. */
hsa_status_t hsa_memory_copy(void *destination, const void *source, size_t size) {
  SIM_ENTER();
  SIM_REQUIRE(destination && source, INVALID_ARGUMENT);
  const void *sides[] = {destination, source};
  for (size_t i = 0; size && i < RR_COUNT_OF(sides); i++) {
    const sim_range *range = sim_find_range(rr_address_of(sides[i]), size);
    if (range && range->owner != SIM_CPU && !is_on_gpu(sides[i], size))
      sim_violation("hsa_memory_copy would touch device memory with the CPU");
  }
  twin_open_domains(TWIN_ALL_DOMAINS);
  memmove(destination, source, size);
  twin_open_domains(0);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_fill(void *memory, uint32_t value, size_t count) {
  SIM_ENTER();
  unsigned gpus;
  hsa_amd_pointer_info_t info = sim_describe(rr_address_of(memory), &gpus);
  SIM_REQUIRE(memory && rr_address_of(memory) % sizeof value == 0, INVALID_ARGUMENT);
  SIM_REQUIRE(count == 0 || (info.hostBaseAddress &&
                             rr_address_of(memory) + count * sizeof value <=
                                 rr_address_of(info.hostBaseAddress) + info.sizeInBytes),
              INVALID_ALLOCATION);
  twin_open_domains(TWIN_ALL_DOMAINS);
  for (size_t i = 0; i < count; i++)
    ((uint32_t *)memory)[i] = value;
  twin_open_domains(0);
  return HSA_STATUS_SUCCESS;
}
