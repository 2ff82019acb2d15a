/* Transfers over a bus that moves nothing until it is awaited, with pools of several sizes. */
#include "base/os/thread_pool.h"
#include "plugins-nextgen/common/device/transfer.h"
#include "test/unit/check.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMORY_SIZE (48 * RR_MIB)
enum { MOST_COPIES = 8192 };

typedef struct move {
  void *to;
  const void *from;
  uint64_t size;
} move;

struct rr_queue {
  RR_ARRAY(move) moves;
};

static unsigned cpu_count;
static char *memory, *source;
static rr_chunk_copies all, found;
static atomic_uint visits[MOST_COPIES], copies_started, under_way, queues_made;
static atomic_int steps_until_failure; /* of the bus, the handlers and the finder; 0 for never */

/* Stands in for the C library's, so that the pool is as large as the test wants. */
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus) {
  (void)process;
  CPU_ZERO_S(size, cpus);
  for (unsigned i = 0; i < cpu_count; i++)
    CPU_SET_S(i, size, cpus);
  return 0;
}

static rr_status step(void) {
  return --steps_until_failure ? RR_OK : RR_FAIL(RR_ERR_DRIVER, "the planted failure");
}

static rr_status pin(rr_device *device, void *host, uint64_t size, rr_address *address) {
  (void)device, (void)size;
  *address = rr_address_of(host);
  return RR_OK;
}

static rr_status create_queue(rr_device *device, rr_queue **queue) {
  (void)device;
  queues_made++;
  *queue = calloc(1, sizeof **queue);
  return *queue ? RR_OK : RR_OUT_OF_MEMORY();
}

static rr_status start(rr_queue *queue, move added) {
  RR_TRY(step());
  copies_started++;
  under_way++;
  return RR_PUSH(&queue->moves, added);
}

static rr_status download(rr_device *device, rr_queue *queue, void *host, rr_address from,
                          uint64_t size) {
  (void)device;
  memset(host, 0, size); /* whoever still reads the slot will notice */
  return start(queue, (move){host, rr_pointer(from), size});
}

static rr_status upload(rr_device *device, rr_queue *queue, rr_address to, const void *host,
                        uint64_t size) {
  (void)device;
  return start(queue, (move){rr_pointer(to), host, size});
}

static rr_status finish_moves(rr_device *device, rr_queue *queue) {
  (void)device;
  RR_EACH (each, &queue->moves) {
    memcpy(each->to, each->from, each->size);
    under_way--;
  }
  queue->moves.count = 0;
  return step();
}

static rr_device_ops bus = {.pin = pin,
                            .create_queue = create_queue,
                            .download = download,
                            .upload = upload,
                            .wait = finish_moves};
static rr_device device = {.ops = &bus};

static char *source_of(const rr_chunk_copy *copy) {
  return source + (copy->address - rr_address_of(memory));
}

static rr_status check_batch(void *context, unsigned lane, const rr_batch *batch) {
  (void)context;
  CHECK(lane < cpu_count);
  sched_yield(); /* so that other lanes overtake this one */
  for (size_t i = 0; i < batch->count; i++) {
    CHECK(memcmp(batch->data[i], source_of(&batch->copies[i]), batch->copies[i].size) == 0);
    visits[batch->copies[i].tag]++;
  }
  return step();
}

static rr_status fill_batch(void *context, unsigned lane, const rr_batch *batch) {
  (void)context, (void)lane;
  for (size_t i = 0; i < batch->count; i++) {
    memcpy(batch->data[i], source_of(&batch->copies[i]), batch->copies[i].size);
    visits[batch->copies[i].tag]++;
  }
  return step();
}

static rr_status find_some(void *context, bool *is_done) {
  (void)context;
  found.count = rr_min(all.count, found.count + random_below(100));
  *is_done = found.count == all.count;
  sched_yield();
  return step();
}

typedef enum direction { DOWN, DOWN_AS_FOUND, UP, DIRECTIONS } direction;

static rr_status transfer(direction way) {
  for (size_t i = 0; i < all.count; i++)
    visits[i] = 0;
  found = (rr_chunk_copies){all.items, 0, all.count};
  if (way == DOWN)
    return rr_transfer_download(&device, &all, check_batch, NULL);
  if (way == DOWN_AS_FOUND)
    return rr_transfer_download_as_found(&device, &found, find_some, check_batch, NULL);
  RR_EACH (copy, &all) {
    memset(rr_pointer(copy->address), 0, copy->size);
  }
  return rr_transfer_upload(&device, &all, fill_batch, NULL);
}

/* Ranges of up to `largest` bytes, at any address, half of which touch the one before. */
static void choose_ranges(uint64_t largest) {
  all.count = 0;
  for (uint64_t at = 0, size; all.count < MOST_COPIES / 2; at += size + random_below(2)) {
    size = 1 + random_below(largest);
    if (at + size > MEMORY_SIZE)
      break;
    CHECK_OK(rr_chunk_copies_add(&all, rr_address_of(memory + at), size, all.count));
  }
}

static void small_reads_share_their_queues(void) {
  for (size_t at = 0; at < 2 * RR_MAX_POOL_SIZE; at++) {
    char byte;
    CHECK_OK(rr_device_read(&device, &byte, rr_address_of(memory + at), 1));
    CHECK(byte == source[at]);
  }
  CHECK_EQUAL(queues_made, 2);
}

static void every_chunk_crosses_once(void) {
  static const uint64_t largest[] = {100, 100 * RR_KIB, 9 * RR_MIB};
  for (size_t round = 0; round < RR_COUNT_OF(largest) * DIRECTIONS; round++) {
    choose_ranges(largest[round / DIRECTIONS]);
    CHECK_OK(transfer(round % DIRECTIONS));
    for (size_t i = 0; i < all.count; i++)
      CHECK_EQUAL(visits[i], 1);
    CHECK(memcmp(memory, source, MEMORY_SIZE) == 0);
    usleep(round * 2000); /* the pool rests within 10 ms, and must wake again */
  }
}

static void a_long_download_takes_few_copies(void) {
  all.count = copies_started = 0;
  CHECK_OK(rr_chunk_copies_add(&all, rr_address_of(memory), MEMORY_SIZE, 0));
  CHECK_OK(transfer(DOWN));
  CHECK_EQUAL(copies_started, MEMORY_SIZE / ((bus.is_host ? 512 : 2048) * RR_KIB));
}

static void a_failure_is_told_and_leaves_no_copy_under_way(void) {
  choose_ranges(RR_MIB);
  for (unsigned round = 0; round < 8 * DIRECTIONS; round++) {
    steps_until_failure = 1 + (int)random_below(round + 16);
    CHECK_FAILS(transfer(round % DIRECTIONS), RR_ERR_DRIVER, "the planted failure");
    CHECK_EQUAL(under_way, 0);
    memcpy(memory, source, MEMORY_SIZE);
  }
  CHECK_OK(transfer(DOWN));
}

static void test_with_cpus(unsigned count, bool is_host) {
  pid_t child = fork();
  if (!child) {
    cpu_count = count;
    bus.is_host = is_host;
    CHECK_EQUAL(rr_pool_size(), count);
    RUN(small_reads_share_their_queues);
    RUN(every_chunk_crosses_once);
    RUN(a_long_download_takes_few_copies);
    RUN(a_failure_is_told_and_leaves_no_copy_under_way);
    _exit(0);
  }
  int status = 1;
  waitpid(child, &status, 0);
  CHECK_EQUAL(status, 0);
}

int main(void) {
  memory = malloc(MEMORY_SIZE), source = malloc(MEMORY_SIZE);
  CHECK(memory && source);
  begin_test("the data");
  random_fill(source, MEMORY_SIZE);
  memcpy(memory, source, MEMORY_SIZE);
  test_with_cpus(1, false);
  test_with_cpus(3, false);
  test_with_cpus(RR_MAX_POOL_SIZE, false);
  test_with_cpus(RR_MAX_POOL_SIZE, true);
}
