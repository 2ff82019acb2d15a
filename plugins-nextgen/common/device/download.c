/* The bus pauses between copies and each takes the driver's lock, so it is best with few and large
 * ones. A lane is best with a batch that fits in its cache. So one lane orders a whole slot, and
 * several share what arrives.
 *
 *   device ---> [ on its way ][ on its way ][ batch|batch|batch|batch ] ---> lanes */
#include "plugins-nextgen/common/device/ring.h"

#include <string.h>

enum { BATCHES_IN_A_SLOT = 4 };

typedef enum delivery { ON_ITS_WAY, ARRIVED, LOST } delivery;

typedef struct slot {
  rr_cargo unclaimed;
  unsigned readers;
  pthread_mutex_t lock; /* of its queue and `state`; held from loading until the copies are sent */
  delivery state;
} slot;

typedef struct download {
  rr_ring *ring;
  const rr_chunk_copies *copies;
  rr_batch_handler consume;
  rr_copy_finder find_more;
  void *context;
  uint64_t batch_size, cargo_size;
  uint64_t lead; /* with no more unclaimed bytes than this, the next slot is loaded */
  pthread_mutex_t lock;
  pthread_cond_t has_found;
  size_t next, end; /* the copies that have been found and are in no slot yet */
  bool has_all;     /* `end` will not grow */
  uint64_t unclaimed_bytes;
  slot slots[RR_MAX_POOL_SIZE];
} download;

/* What a lane does next: it sends for one slot's cargo, if any, and reads a batch from another. */
typedef struct turn {
  slot *loaded, *source;
  rr_cargo order, share;
} turn;

/* Takes the slots in turn, since the bus is slow to write one that a core still has in its cache.
 */
static slot *load_free_slot(download *job, rr_cargo *order) {
  rr_ring *ring = job->ring;
  for (unsigned tried = 0; tried < ring->slot_count; tried++) {
    unsigned index = ring->next_slot;
    ring->next_slot = (index + 1) % ring->slot_count;
    slot *candidate = &job->slots[index];
    if (candidate->readers || candidate->unclaimed.count)
      continue;
    pthread_mutex_lock(&candidate->lock);
    *order = candidate->unclaimed =
        rr_cargo_of(job->copies->items + job->next, job->end - job->next, rr_ring_slot(ring, index),
                    job->cargo_size);
    job->next += order->count;
    job->unclaimed_bytes += order->size;
    return candidate;
  }
  return NULL;
}

/* From the slot that was loaded first. NULL if none holds a batch. */
static slot *claim_batch(download *job, rr_cargo *share) {
  slot *oldest = NULL;
  for (slot *each = job->slots; each < job->slots + job->ring->slot_count; each++)
    if (each->unclaimed.count && (!oldest || each->unclaimed.copies < oldest->unclaimed.copies))
      oldest = each;
  if (!oldest)
    return NULL;
  rr_cargo *rest = &oldest->unclaimed;
  *share = rr_cargo_of(rest->copies, rest->count, rest->bytes, job->batch_size);
  *rest = (rr_cargo){rest->copies + share->count, rest->count - share->count,
                     rest->bytes + share->size, rest->size - share->size};
  job->unclaimed_bytes -= share->size;
  oldest->readers++;
  return oldest;
}

/* Ends the lane's last turn. False if there is no next. A lane never waits for a slot: there are as
 * many as lanes, so one is free or holds a batch. */
static bool take_turn(download *job, turn *now) {
  pthread_mutex_lock(&job->lock);
  if (now->source)
    now->source->readers--;
  while (!job->unclaimed_bytes && job->next == job->end && !job->has_all)
    pthread_cond_wait(&job->has_found, &job->lock);
  bool needs_more = job->next < job->end && job->unclaimed_bytes <= job->lead;
  now->loaded = needs_more ? load_free_slot(job, &now->order) : NULL;
  now->source = claim_batch(job, &now->share);
  pthread_mutex_unlock(&job->lock);
  return now->source;
}

static rr_status send_order(download *job, const turn *now) {
  rr_ring *ring = job->ring;
  unsigned index = (unsigned)(now->loaded - job->slots);
  rr_status status = rr_ring_create_queues(ring, index);
  if (status == RR_OK)
    status = rr_cargo_send(&now->order, ring->device, ring->queues[index][0], false);
  now->loaded->state = status == RR_OK ? ON_ITS_WAY : LOST;
  pthread_mutex_unlock(&now->loaded->lock);
  return status;
}

/* Only the lane that loses a cargo fails, since it alone knows why. */
static rr_status await_cargo(download *job, slot *source, bool *has_arrived) {
  rr_ring *ring = job->ring;
  rr_status status = RR_OK;
  pthread_mutex_lock(&source->lock);
  if (source->state == ON_ITS_WAY) {
    status = ring->device->ops->wait(ring->device, ring->queues[source - job->slots][0]);
    source->state = status == RR_OK ? ARRIVED : LOST;
  }
  *has_arrived = source->state == ARRIVED;
  pthread_mutex_unlock(&source->lock);
  return status;
}

/* One lane does this before it joins the others. */
static rr_status find_the_rest(download *job) {
  for (bool is_done = !job->find_more; !is_done;) {
    RR_TRY(job->find_more(job->context, &is_done));
    pthread_mutex_lock(&job->lock);
    if (!job->has_all) /* which is set already only if a lane has failed */
      job->end = job->copies->count;
    is_done = job->has_all |= is_done;
    pthread_cond_broadcast(&job->has_found);
    pthread_mutex_unlock(&job->lock);
  }
  return RR_OK;
}

static rr_status read_batches(download *job, unsigned lane) {
  if (lane == 0)
    RR_TRY(find_the_rest(job));
  for (turn now = {0}; take_turn(job, &now);) {
    if (now.loaded)
      RR_TRY(send_order(job, &now));
    bool has_arrived;
    RR_TRY(await_cargo(job, now.source, &has_arrived));
    if (!has_arrived)
      break;
    rr_batch batch;
    rr_cargo_as_batch(&now.share, &batch);
    RR_TRY(job->consume(job->context, lane, &batch));
  }
  return RR_OK;
}

static rr_status run_lane(void *context, unsigned lane) {
  download *job = context;
  rr_status status = read_batches(job, lane);
  if (status == RR_OK)
    return RR_OK;
  pthread_mutex_lock(&job->lock); /* the other lanes are to load no more, nor wait for more */
  job->next = job->end;
  job->has_all = true;
  pthread_cond_broadcast(&job->has_found);
  pthread_mutex_unlock(&job->lock);
  return status;
}

rr_status rr_transfer_download_as_found(rr_device *device, const rr_chunk_copies *copies,
                                        rr_copy_finder find_more, rr_batch_handler consume,
                                        void *context) {
  bool has_all = !find_more;
  if (find_more)
    RR_TRY(find_more(context, &has_all));
  if (has_all && !copies->count)
    return RR_OK;
  rr_shares shares = rr_shares_of(has_all ? copies : NULL, RR_SLOT_SIZE / BATCHES_IN_A_SLOT);
  /* The host has no bus to keep busy, and a lane does best to read what it has just copied. */
  bool has_bus = !device->ops->is_host;
  download job = {.copies = copies,
                  .consume = consume,
                  .find_more = has_all ? NULL : find_more,
                  .context = context,
                  .batch_size = shares.batch_size,
                  .cargo_size = shares.batch_size * (has_bus ? BATCHES_IN_A_SLOT : 1),
                  .lead = has_bus ? shares.lanes * shares.batch_size : 0,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .has_found = PTHREAD_COND_INITIALIZER,
                  .end = copies->count,
                  .has_all = has_all};
  for (size_t i = 0; i < RR_COUNT_OF(job.slots); i++)
    job.slots[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  RR_TRY(rr_ring_of(device, &job.ring));
  if (shares.lanes == 1) /* or many small reads would make every slot's queues */
    job.ring->next_slot = 0;
  return rr_ring_finish(job.ring, rr_pool_run(shares.lanes, run_lane, &job));
}

rr_status rr_transfer_download(rr_device *device, const rr_chunk_copies *copies,
                               rr_batch_handler consume, void *context) {
  return rr_transfer_download_as_found(device, copies, NULL, consume, context);
}

static rr_status copy_out(void *data, unsigned lane, const rr_batch *batch) {
  (void)lane;
  for (size_t i = 0; i < batch->count; i++)
    memcpy((char *)data + batch->copies[i].tag * RR_CHUNK_SIZE, batch->data[i],
           batch->copies[i].size);
  return RR_OK;
}

rr_status rr_device_read(rr_device *device, void *data, rr_address source, uint64_t size) {
  rr_chunk_copies copies = {0};
  rr_status status = rr_chunk_copies_add(&copies, source, size, 0);
  if (status == RR_OK)
    status = rr_transfer_download(device, &copies, copy_out, data);
  RR_CLEAR(&copies);
  return status;
}
