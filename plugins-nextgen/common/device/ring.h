/* A device's ring of pinned memory, and what downloads and uploads through it have in common. */
#ifndef RR_RING_H
#define RR_RING_H

#include "base/os/thread_pool.h"
#include "plugins-nextgen/common/device/transfer.h"

#define RR_SLOT_SIZE (2 * RR_MIB)

typedef struct rr_ring {
  rr_device *device;
  char *buffer;
  unsigned slot_count; /* one for each of the pool's threads, and at least two */
  unsigned next_slot;  /* for downloads, which take the slots in turn */
  rr_address pinned, scratch;
  rr_queue *queues[RR_MAX_POOL_SIZE][2]; /* of each slot, made when first needed */
  struct rr_ring *next;
} rr_ring;

rr_status rr_ring_of(rr_device *device, rr_ring **result);
rr_status rr_ring_create_queues(rr_ring *ring, unsigned slot);

static inline char *rr_ring_slot(const rr_ring *ring, unsigned slot) {
  return ring->buffer + slot * RR_SLOT_SIZE;
}

/* Waits for copies that a failed transfer left under way, since the program may free what they
 * read. Passes on the status and its message. */
rr_status rr_ring_finish(const rr_ring *ring, rr_status status);

/* Consecutive copies whose bytes lie one after another in the ring. */
typedef struct rr_cargo {
  const rr_chunk_copy *copies;
  size_t count;
  char *bytes;
  uint64_t size; /* with the padding that aligns each chunk */
} rr_cargo;

/* As many of the `count` copies as fit in `room` bytes and in a batch. */
rr_cargo rr_cargo_of(const rr_chunk_copy *copies, size_t count, char *bytes, uint64_t room);
void rr_cargo_as_batch(const rr_cargo *cargo, rr_batch *batch);
/* Starts moving it, with one copy for each run of chunks of a range. */
rr_status rr_cargo_send(const rr_cargo *cargo, rr_device *device, rr_queue *queue, bool is_upload);

/* How a transfer is shared among the pool's threads. */
typedef struct rr_shares {
  unsigned lanes;
  uint64_t batch_size;
} rr_shares;

/* `copies` is NULL if they are many, and not all known yet. */
rr_shares rr_shares_of(const rr_chunk_copies *copies, uint64_t largest_batch);

#endif
