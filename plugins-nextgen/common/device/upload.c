/* Each lane fills one half of its own slot while the bus empties the other. */
#include "plugins-nextgen/common/device/ring.h"

#define HALF_SLOT (RR_SLOT_SIZE / 2)

typedef struct upload {
  rr_ring *ring;
  const rr_chunk_copies *copies;
  rr_batch_handler produce;
  void *context;
  uint64_t batch_size;
  pthread_mutex_t lock;
  size_t next; /* the first copy that no lane has claimed */
} upload;

static rr_cargo claim_batch(upload *job, char *bytes) {
  pthread_mutex_lock(&job->lock);
  rr_cargo cargo = rr_cargo_of(job->copies->items + job->next, job->copies->count - job->next,
                               bytes, job->batch_size);
  job->next += cargo.count;
  pthread_mutex_unlock(&job->lock);
  return cargo;
}

static rr_status send_batches(upload *job, unsigned lane) {
  RR_TRY(rr_ring_create_queues(job->ring, lane));
  rr_device *device = job->ring->device;
  rr_queue **queues = job->ring->queues[lane];
  for (unsigned side = 0;; side ^= 1) {
    RR_TRY(device->ops->wait(device, queues[side]));
    rr_cargo cargo = claim_batch(job, rr_ring_slot(job->ring, lane) + side * HALF_SLOT);
    if (!cargo.count)
      return device->ops->wait(device, queues[side ^ 1]);
    rr_batch batch;
    rr_cargo_as_batch(&cargo, &batch);
    RR_TRY(job->produce(job->context, lane, &batch));
    RR_TRY(rr_cargo_send(&cargo, device, queues[side], true));
  }
}

static rr_status run_lane(void *context, unsigned lane) {
  upload *job = context;
  rr_status status = send_batches(job, lane);
  if (status == RR_OK)
    return RR_OK;
  pthread_mutex_lock(&job->lock);
  job->next = job->copies->count; /* so that the other lanes stop too */
  pthread_mutex_unlock(&job->lock);
  return status;
}

rr_status rr_transfer_upload(rr_device *device, const rr_chunk_copies *copies,
                             rr_batch_handler produce, void *context) {
  if (!copies->count)
    return RR_OK;
  rr_shares shares = rr_shares_of(copies, HALF_SLOT);
  upload job = {.copies = copies,
                .produce = produce,
                .context = context,
                .batch_size = shares.batch_size,
                .lock = PTHREAD_MUTEX_INITIALIZER};
  RR_TRY(rr_ring_of(device, &job.ring));
  return rr_ring_finish(job.ring, rr_pool_run(shares.lanes, run_lane, &job));
}
