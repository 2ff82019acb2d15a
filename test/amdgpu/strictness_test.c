/* The simulator refuses what ROCr refuses, and ends a process that ROCr would crash or hang. Each
 * case runs in a process of its own. */
#include "test/unit/check.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) CHECK_EQUAL(call, HSA_STATUS_SUCCESS)
#define REFUSED(call, error) CHECK_EQUAL(call, HSA_STATUS_ERROR_##error)
#define SIZE (2 * RR_MIB)

extern const char rr_tasks_gfx90a[], rr_tasks_gfx942[];
extern const uint64_t rr_tasks_gfx90a_size, rr_tasks_gfx942_size;

static hsa_agent_t agents[3]; /* the CPU, then two GPUs */
static hsa_amd_memory_pool_t host_pool, device_pool;
static hsa_signal_t done;

static hsa_status_t add_agent(hsa_agent_t agent, void *count) {
  agents[(*(int *)count)++] = agent;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t take_first(hsa_amd_memory_pool_t pool, void *result) {
  *(hsa_amd_memory_pool_t *)result = pool;
  return HSA_STATUS_INFO_BREAK;
}

static void start(void) {
  REFUSED(hsa_signal_create(1, 0, NULL, &done), NOT_INITIALIZED);
  OK(hsa_init());
  OK(hsa_iterate_agents(add_agent, &(int){0}));
  hsa_amd_agent_iterate_memory_pools(agents[0], take_first, &host_pool);
  hsa_amd_agent_iterate_memory_pools(agents[1], take_first, &device_pool);
  OK(hsa_signal_create(1, 0, NULL, &done));
}

static char *allocate(hsa_amd_memory_pool_t pool) {
  void *memory;
  OK(hsa_amd_memory_pool_allocate(pool, SIZE, 0, &memory));
  return memory;
}

static void wait_until_done(void) {
  hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

static void copy(void *destination, const void *source, int gpu) {
  OK(hsa_amd_memory_async_copy(destination, agents[gpu], source, agents[gpu], 64, 0, NULL, done));
  wait_until_done();
}

static char *map(hsa_amd_vmem_alloc_handle_t *handle) {
  void *pages;
  OK(hsa_amd_vmem_address_reserve(&pages, 2 * SIZE, 0, 0));
  OK(hsa_amd_vmem_handle_create(device_pool, SIZE, MEMORY_TYPE_NONE, 0, handle));
  OK(hsa_amd_vmem_map(pages, SIZE, 0, *handle, 0));
  return pages;
}

static void refuses_bad_memory_calls(void) {
  void *memory;
  char *block = allocate(device_pool);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 0, 0, &memory), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, RR_GIB, 0, &memory), INVALID_ALLOCATION);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 63 * RR_MIB, 0, &memory), OUT_OF_RESOURCES);
  REFUSED(hsa_amd_memory_pool_free(block + 4096), INVALID_ALLOCATION);
  REFUSED(hsa_amd_agents_allow_access(1, agents + 2, NULL, block + 4096), INVALID_ALLOCATION);
  REFUSED(hsa_amd_memory_lock(&memory, 8, agents, 0, &memory), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_async_copy(block, agents[1], block, agents[1], 8, 0, &done, done),
          INVALID_ARGUMENT);
  OK(hsa_amd_agents_allow_access(1, agents + 2, NULL, block));
  copy(block, block + 64, 2);
}

static void refuses_bad_mappings(void) {
  hsa_amd_vmem_alloc_handle_t handle, other;
  hsa_amd_memory_access_desc_t access = {HSA_ACCESS_PERMISSION_RW, agents[1]};
  char *pages = map(&handle);
  REFUSED(hsa_amd_vmem_handle_create(device_pool, 100, MEMORY_TYPE_NONE, 0, &other),
          INVALID_ARGUMENT);
  OK(hsa_amd_vmem_handle_create(device_pool, SIZE, MEMORY_TYPE_NONE, 0, &other));
  REFUSED(hsa_amd_vmem_map(pages + SIZE / 2, SIZE, 0, other, 0), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_map(pages + SIZE + 4096, SIZE, 0, other, 0), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_set_access(pages, 2 * SIZE, &access, 1), INVALID_ALLOCATION);
  REFUSED(hsa_amd_vmem_unmap(pages, SIZE / 2), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_address_free(pages, 2 * SIZE), RESOURCE_FREE);
  REFUSED(hsa_amd_memory_fill(pages, 0, 1), INVALID_ALLOCATION);
  OK(hsa_amd_vmem_handle_release(handle));
  REFUSED(hsa_amd_vmem_handle_release(handle), INVALID_ALLOCATION);
}

static hsa_status_t load(hsa_executable_t executable, const char *code, size_t size) {
  hsa_code_object_reader_t reader;
  OK(hsa_code_object_reader_create_from_memory(code, size, &reader));
  return hsa_executable_load_agent_code_object(executable, agents[1], reader, "", NULL);
}

static hsa_executable_t new_executable(void) {
  hsa_executable_t executable;
  OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO, "",
                               &executable));
  return executable;
}

static void refuses_bad_code(void) {
  hsa_executable_t executable = new_executable();
  hsa_executable_symbol_t symbol;
  REFUSED(load(executable, rr_tasks_gfx942, rr_tasks_gfx942_size), INCOMPATIBLE_ARGUMENTS);
  REFUSED(load(executable, rr_tasks_gfx90a + 8, 100), INVALID_CODE_OBJECT);
  OK(load(executable, rr_tasks_gfx90a, rr_tasks_gfx90a_size));
  OK(hsa_executable_freeze(executable, ""));
  REFUSED(load(executable, rr_tasks_gfx90a, rr_tasks_gfx90a_size), FROZEN_EXECUTABLE);
  REFUSED(hsa_executable_get_symbol_by_name(executable, "omp_rr_copy", agents + 1, &symbol),
          INVALID_SYMBOL_NAME);
  REFUSED(hsa_executable_get_symbol_by_name(executable, "omp_rr_copy.kd", agents + 2, &symbol),
          INVALID_SYMBOL_NAME);
}

static void pass_error(hsa_status_t status, hsa_queue_t *queue, void *result) {
  (void)queue;
  *(hsa_status_t *)result = status;
  hsa_signal_store_screlease(done, 0);
}

static hsa_status_t dispatch(hsa_kernel_dispatch_packet_t packet) {
  hsa_status_t status = HSA_STATUS_SUCCESS;
  hsa_queue_t *queue;
  hsa_signal_store_relaxed(done, 1);
  OK(hsa_queue_create(agents[1], 64, HSA_QUEUE_TYPE_MULTI, pass_error, &status, 0, 0, &queue));
  *(hsa_kernel_dispatch_packet_t *)queue->base_address = packet;
  hsa_signal_store_relaxed(queue->doorbell_signal,
                           (hsa_signal_value_t)hsa_queue_add_write_index_relaxed(queue, 1));
  wait_until_done();
  return status;
}

static hsa_kernel_dispatch_packet_t packet_without_arguments(void) {
  hsa_kernel_dispatch_packet_t packet = {
      HSA_PACKET_TYPE_KERNEL_DISPATCH, 1, 256, 1, 1, 0, 256, 1, 1, .completion_signal = done};
  hsa_executable_t executable = new_executable();
  hsa_executable_symbol_t symbol;
  OK(load(executable, rr_tasks_gfx90a, rr_tasks_gfx90a_size));
  OK(hsa_executable_freeze(executable, ""));
  OK(hsa_executable_get_symbol_by_name(executable, "omp_rr_copy.kd", agents + 1, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                    &packet.kernel_object));
  return packet;
}

#define REFUSED_WITH(field, value, error)                                                          \
  do {                                                                                             \
    hsa_kernel_dispatch_packet_t packet = packet_without_arguments();                              \
    packet.field = (value);                                                                        \
    REFUSED(dispatch(packet), error);                                                              \
  } while (0)

static void refuses_bad_queues_and_packets(void) {
  hsa_queue_t *queue;
  REFUSED(hsa_queue_create(agents[1], 100, 0, NULL, NULL, 0, 0, &queue), INVALID_ARGUMENT);
  REFUSED(hsa_queue_create(agents[1], 32, 0, NULL, NULL, 0, 0, &queue), INVALID_ARGUMENT);
  OK(hsa_queue_create(agents[1], 64, 0, NULL, NULL, 0, 0, &queue));
  hsa_queue_t likeness = *queue;
  REFUSED(hsa_queue_destroy(&likeness), INVALID_QUEUE);
  REFUSED_WITH(header, HSA_PACKET_TYPE_AGENT_DISPATCH, INVALID_PACKET_FORMAT);
  REFUSED_WITH(setup, 0, INCOMPATIBLE_ARGUMENTS);
  REFUSED_WITH(grid_size_y, 2, INCOMPATIBLE_ARGUMENTS);
  REFUSED_WITH(workgroup_size_x, 2048, INVALID_ARGUMENT);
  REFUSED_WITH(group_segment_size, 65537, INVALID_ALLOCATION);
  REFUSED_WITH(kernel_object, 64, INVALID_CODE_OBJECT);
}

static void arguments_outside_kernarg_memory(void) {
  hsa_kernel_dispatch_packet_t packet = packet_without_arguments();
  packet.kernarg_address = allocate(host_pool);
  OK(hsa_amd_agents_allow_access(1, agents + 1, NULL, packet.kernarg_address));
  dispatch(packet);
}

__attribute__((no_sanitize("address", "thread"))) static void host_reads_device_memory(void) {
  (void)signal(SIGSEGV, SIG_DFL);
  (void)*(volatile char *)allocate(device_pool);
}

static void copy_from_pageable_memory(void) {
  static char pageable[64];
  copy(allocate(device_pool), pageable, 1);
}

static void copy_from_host_pool_without_access(void) {
  copy(allocate(device_pool), allocate(host_pool), 1);
}

static void copy_by_peer_without_access(void) {
  char *memory = allocate(device_pool);
  copy(memory, memory + 64, 2);
}

static void copy_to_mapping_without_access(void) {
  copy(map(&(hsa_amd_vmem_alloc_handle_t){0}), allocate(device_pool), 1);
}

static void copy_past_the_end(void) {
  char *memory = allocate(device_pool);
  copy(memory, memory + SIZE - 8, 1);
}

static void blocking_copy_from_mapping(void) {
  hsa_memory_copy(&(char){0}, map(&(hsa_amd_vmem_alloc_handle_t){0}), 1);
}

static void use_of_destroyed_signal(void) {
  OK(hsa_signal_destroy(done));
  hsa_signal_load_scacquire(done);
}

static void timestamps_without_profiling(void) {
  hsa_amd_profiling_get_dispatch_time(agents[1], done, &(hsa_amd_profiling_dispatch_time_t){0});
}

/* `signal` is 0 for a case that must end by itself. */
static void expect(const char *name, void (*run)(void), int signal, const char *words) {
  int status, errors[2];
  char text[1024] = "";
  begin_test(name);
  CHECK(pipe(errors) == 0);
  if (fork() == 0) {
    dup2(errors[1], STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    start();
    run();
    _exit(0);
  }
  close(errors[1]);
  CHECK(wait(&status) > 0 && read(errors[0], text, sizeof text - 1) >= 0);
  close(errors[0]);
  if (!strstr(text, words) || (signal ? WTERMSIG(status) != signal : status != 0))
    check_failed(__FILE__, __LINE__, "the status is %#x, after: %s", status, text);
}

#define PASSES(run) expect(#run, run, 0, "")
#define ABORTS(run, words) expect(#run, run, SIGABRT, words)

int main(void) {
  PASSES(refuses_bad_memory_calls);
  PASSES(refuses_bad_mappings);
  PASSES(refuses_bad_code);
  PASSES(refuses_bad_queues_and_packets);
  ABORTS(arguments_outside_kernarg_memory, "kernarg memory");
  ABORTS(copy_from_pageable_memory, "memory access fault");
  ABORTS(copy_from_host_pool_without_access, "memory access fault");
  ABORTS(copy_by_peer_without_access, "memory access fault");
  ABORTS(copy_to_mapping_without_access, "memory access fault");
  ABORTS(copy_past_the_end, "memory access fault");
  ABORTS(blocking_copy_from_mapping, "with the CPU");
  ABORTS(use_of_destroyed_signal, "destroyed");
  ABORTS(timestamps_without_profiling, "timestamps");
  if (pkey_alloc(0, 0) >= 0)
    expect("host_reads_device_memory", host_reads_device_memory, SIGSEGV, "");
  else
    puts("host_reads_device_memory is skipped: this CPU has no protection keys");
}
