#include "plugins-nextgen/common/device/transfer.h"

#include "base/os/pages.h"
#include "base/os/thread_pool.h"

#include <string.h>

/* A download goes through more and smaller slots than an upload. The bus is slow to write a slot
 * that a core still has in its cache, and the core is slow to read one that was written long ago.
 */
#define LANE_SIZE (2 * RR_MIB)
#define UPLOAD_BATCH_SIZE RR_MIB
#define DOWNLOAD_BATCH_SIZE (512 * RR_KIB)
#define MIN_BATCH_SIZE (256 * RR_KIB)
enum { CHUNK_ALIGNMENT = 16 };
_Static_assert(LANE_SIZE % UPLOAD_BATCH_SIZE == 0 && LANE_SIZE > UPLOAD_BATCH_SIZE,
               "a lane holds a whole number of slots, two of which are in use at once");

typedef struct ring {
  rr_device *device;
  char *buffer;
  uint64_t size;
  rr_address pinned, scratch;
  rr_queue *queues[RR_MAX_POOL_SIZE][2];
  uint64_t slot_ends[RR_MAX_POOL_SIZE]; /* of each lane's latest slot, within its part */
  struct ring *next;
} ring;

static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static ring *rings;

static rr_status create_ring(rr_device *device, ring **result) {
  ring *made = calloc(1, sizeof *made);
  if (!made)
    return RR_OUT_OF_MEMORY();
  made->device = device;
  made->size = rr_max(RR_BORROWED_SIZE, LANE_SIZE * rr_pool_size());
  rr_status status = rr_pages_allocate(made->size, (void **)&made->buffer);
  if (status != RR_OK)
    goto free_ring;
  status = device->ops->pin(device, made->buffer, made->size, &made->pinned);
  if (status != RR_OK)
    goto free_buffer;
  made->next = rings;
  *result = rings = made;
  return RR_OK;

free_buffer:
  rr_pages_free(made->buffer, made->size);
free_ring:
  free(made);
  return status;
}

static rr_status ring_of(rr_device *device, ring **result) {
  pthread_mutex_lock(&rings_lock);
  *result = rings;
  while (*result && (*result)->device != device)
    *result = (*result)->next;
  rr_status status = *result ? RR_OK : create_ring(device, result);
  pthread_mutex_unlock(&rings_lock);
  return status;
}

static rr_status create_queues(ring *self, unsigned lane) {
  for (unsigned side = 0; side < 2; side++) {
    rr_queue *queue = self->queues[lane][side];
    if (!queue)
      RR_TRY(self->device->ops->create_queue(self->device, &queue));
    self->queues[lane][side] = queue;
  }
  return RR_OK;
}

rr_status rr_transfer_prepare(rr_device *device) {
  ring *self;
  RR_TRY(ring_of(device, &self));
  for (unsigned lane = 0; lane < rr_pool_size(); lane++)
    RR_TRY(create_queues(self, lane));
  return RR_OK;
}

rr_status rr_transfer_borrow_buffer(rr_device *device, rr_borrowed_buffer *borrowed) {
  ring *self;
  RR_TRY(ring_of(device, &self));
  RR_TRY(create_queues(self, 0));
  rr_address scratch = self->scratch;
  if (!scratch)
    RR_TRY(device->ops->allocate(device, RR_BORROWED_SIZE, 0, &scratch));
  self->scratch = scratch;
  *borrowed = (rr_borrowed_buffer){.buffer = self->buffer,
                                   .pinned = self->pinned,
                                   .queue = self->queues[0][0],
                                   .scratch = scratch};
  return RR_OK;
}

rr_status rr_chunk_copies_add(rr_chunk_copies *copies, rr_address address, uint64_t size,
                              uint64_t first_tag) {
  for (uint64_t i = 0; i < rr_chunk_count(size); i++)
    RR_TRY(RR_PUSH(copies, rr_chunk_copy_of(address, size, i, first_tag + i)));
  return RR_OK;
}

typedef struct transfer {
  ring *ring;
  const rr_chunk_copies *copies;
  bool is_upload;
  rr_batch_handler handle;
  rr_copy_finder find_more;
  void *context;
  uint64_t batch_size;
  pthread_mutex_t lock;
  pthread_cond_t has_found;
  size_t next, end; /* the copies that are there and that no lane has claimed */
  bool has_all;     /* `end` will not grow */
} transfer;

static char *next_slot(const transfer *job, unsigned lane) {
  uint64_t start = rr_round_up(job->ring->slot_ends[lane], job->batch_size) % LANE_SIZE;
  job->ring->slot_ends[lane] = start + job->batch_size;
  return job->ring->buffer + lane * LANE_SIZE + start;
}

/* Claims the next chunks for the lane's next slot; none if all are taken. */
static void claim_batch(transfer *job, unsigned lane, rr_batch *batch) {
  char *slot = next_slot(job, lane);
  pthread_mutex_lock(&job->lock);
  while (job->next == job->end && !job->has_all)
    pthread_cond_wait(&job->has_found, &job->lock);
  batch->copies = job->copies->items + job->next;
  batch->count = 0;
  for (uint64_t used = 0; job->next < job->end && batch->count < RR_MAX_BATCH; job->next++) {
    uint32_t size = batch->copies[batch->count].size;
    if (used + size > job->batch_size)
      break;
    batch->data[batch->count++] = slot + used;
    used += rr_round_up(size, CHUNK_ALIGNMENT);
  }
  pthread_mutex_unlock(&job->lock);
}

/* Leaves the other lanes nothing to claim or to wait for. */
static void abandon(transfer *job) {
  pthread_mutex_lock(&job->lock);
  job->next = job->end;
  job->has_all = true;
  pthread_cond_broadcast(&job->has_found);
  pthread_mutex_unlock(&job->lock);
}

/* One lane does this before it joins the others. */
static rr_status find_the_rest(transfer *job) {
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

/* One copy for each run of chunks of a range. Drivers refuse a copy across two ranges. */
static rr_status start_copies(const transfer *job, rr_queue *queue, const rr_batch *batch) {
  rr_device *device = job->ring->device;
  for (size_t first = 0, end; first < batch->count; first = end) {
    const rr_chunk_copy *copy = &batch->copies[first];
    uint64_t size = copy->size;
    for (end = first + 1;
         end < batch->count && batch->copies[end].continues_range &&
         batch->copies[end].address == copy->address + size && size % RR_CHUNK_SIZE == 0;
         end++)
      size += batch->copies[end].size;
    RR_TRY(job->is_upload
               ? device->ops->upload(device, queue, copy->address, batch->data[first], size)
               : device->ops->download(device, queue, batch->data[first], copy->address, size));
  }
  return RR_OK;
}

static rr_status download_batches(transfer *job, unsigned lane) {
  rr_device *device = job->ring->device;
  rr_queue **queues = job->ring->queues[lane];
  rr_batch batches[2];
  claim_batch(job, lane, &batches[0]);
  RR_TRY(start_copies(job, queues[0], &batches[0]));
  for (unsigned side = 0; batches[side].count; side ^= 1) {
    claim_batch(job, lane, &batches[side ^ 1]);
    RR_TRY(start_copies(job, queues[side ^ 1], &batches[side ^ 1]));
    RR_TRY(device->ops->wait(device, queues[side]));
    RR_TRY(job->handle(job->context, lane, &batches[side]));
  }
  return RR_OK;
}

static rr_status upload_batches(transfer *job, unsigned lane) {
  rr_device *device = job->ring->device;
  rr_queue **queues = job->ring->queues[lane];
  rr_batch batch;
  for (unsigned side = 0;; side ^= 1) {
    RR_TRY(device->ops->wait(device, queues[side]));
    claim_batch(job, lane, &batch);
    if (!batch.count)
      return device->ops->wait(device, queues[side ^ 1]);
    RR_TRY(job->handle(job->context, lane, &batch));
    RR_TRY(start_copies(job, queues[side], &batch));
  }
}

static rr_status move_batches(transfer *job, unsigned lane) {
  if (lane == 0)
    RR_TRY(find_the_rest(job));
  RR_TRY(create_queues(job->ring, lane));
  rr_status status = job->is_upload ? upload_batches(job, lane) : download_batches(job, lane);
  rr_device *device = job->ring->device;
  /* After a failure copies may be under way, and the program may free what they read. */
  for (unsigned side = 0; status != RR_OK && side < 2; side++)
    (void)device->ops->wait(device, job->ring->queues[lane][side]);
  return status;
}

static rr_status run_lane(void *context, unsigned lane) {
  rr_status status = move_batches(context, lane);
  if (status != RR_OK)
    abandon(context);
  return status;
}

/* What the copies cost, in bytes: a small one costs as much as a page. */
static uint64_t weight_of(const rr_chunk_copies *copies) {
  uint64_t total = 0;
  RR_EACH (copy, copies) {
    total += rr_max(copy->size, 4 * RR_KIB);
  }
  return total;
}

static rr_status run_transfer(rr_device *device, transfer job) {
  job.end = job.copies->count;
  job.has_all = !job.find_more;
  if (job.has_all && !job.end)
    return RR_OK;
  RR_TRY(ring_of(device, &job.ring));
  uint64_t total = job.has_all ? weight_of(job.copies) : UINT64_MAX;
  /* Several batches to a lane let a short transfer start soon and end evenly. */
  job.batch_size = job.is_upload ? UPLOAD_BATCH_SIZE : DOWNLOAD_BATCH_SIZE;
  while (job.batch_size > MIN_BATCH_SIZE && total / job.batch_size / rr_pool_size() < 4)
    job.batch_size /= 2;
  job.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  job.has_found = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  return rr_pool_run((unsigned)rr_min(total / (2 * job.batch_size), RR_MAX_POOL_SIZE), run_lane,
                     &job);
}

rr_status rr_transfer_download(rr_device *device, const rr_chunk_copies *copies,
                               rr_batch_handler consume, void *context) {
  return run_transfer(device, (transfer){.copies = copies, .handle = consume, .context = context});
}

rr_status rr_transfer_download_as_found(rr_device *device, const rr_chunk_copies *copies,
                                        rr_copy_finder find_more, rr_batch_handler consume,
                                        void *context) {
  bool is_done;
  RR_TRY(find_more(context, &is_done));
  return run_transfer(device, (transfer){.copies = copies,
                                         .handle = consume,
                                         .find_more = is_done ? NULL : find_more,
                                         .context = context});
}

rr_status rr_transfer_upload(rr_device *device, const rr_chunk_copies *copies,
                             rr_batch_handler produce, void *context) {
  return run_transfer(
      device,
      (transfer){.copies = copies, .is_upload = true, .handle = produce, .context = context});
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
