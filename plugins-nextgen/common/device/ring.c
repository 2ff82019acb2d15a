#include "plugins-nextgen/common/device/ring.h"

#include "base/os/pages.h"

#define MIN_BATCH_SIZE (256 * RR_KIB)
enum { CHUNK_ALIGNMENT = 16 };

static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static rr_ring *rings;

static rr_status create_ring(rr_device *device, rr_ring **result) {
  rr_ring *made = calloc(1, sizeof *made);
  if (!made)
    return RR_OUT_OF_MEMORY();
  made->device = device;
  made->slot_count = (unsigned)rr_max(RR_BORROWED_SIZE / RR_SLOT_SIZE, rr_pool_size());
  uint64_t size = made->slot_count * RR_SLOT_SIZE;
  rr_status status = rr_pages_allocate(size, (void **)&made->buffer);
  if (status != RR_OK)
    goto free_ring;
  status = device->ops->pin(device, made->buffer, size, &made->pinned);
  if (status != RR_OK)
    goto free_buffer;
  made->next = rings;
  *result = rings = made;
  return RR_OK;

free_buffer:
  rr_pages_free(made->buffer, size);
free_ring:
  free(made);
  return status;
}

rr_status rr_ring_of(rr_device *device, rr_ring **result) {
  pthread_mutex_lock(&rings_lock);
  *result = rings;
  while (*result && (*result)->device != device)
    *result = (*result)->next;
  rr_status status = *result ? RR_OK : create_ring(device, result);
  pthread_mutex_unlock(&rings_lock);
  return status;
}

rr_status rr_ring_create_queues(rr_ring *ring, unsigned slot) {
  for (unsigned side = 0; side < 2; side++) {
    rr_queue *queue = ring->queues[slot][side];
    if (!queue)
      RR_TRY(ring->device->ops->create_queue(ring->device, &queue));
    ring->queues[slot][side] = queue;
  }
  return RR_OK;
}

rr_status rr_ring_finish(const rr_ring *ring, rr_status status) {
  if (status == RR_OK)
    return RR_OK;
  rr_saved_error cause = rr_save_error();
  for (unsigned slot = 0; slot < ring->slot_count; slot++)
    for (unsigned side = 0; side < 2 && ring->queues[slot][side]; side++)
      (void)ring->device->ops->wait(ring->device, ring->queues[slot][side]);
  return RR_FAIL(status, "%s", cause.text);
}

rr_status rr_transfer_prepare(rr_device *device) {
  rr_ring *ring;
  RR_TRY(rr_ring_of(device, &ring));
  for (unsigned slot = 0; slot < ring->slot_count; slot++)
    RR_TRY(rr_ring_create_queues(ring, slot));
  return RR_OK;
}

rr_status rr_transfer_borrow_buffer(rr_device *device, rr_borrowed_buffer *borrowed) {
  rr_ring *ring;
  RR_TRY(rr_ring_of(device, &ring));
  RR_TRY(rr_ring_create_queues(ring, 0));
  rr_address scratch = ring->scratch;
  if (!scratch)
    RR_TRY(device->ops->allocate(device, RR_BORROWED_SIZE, 0, &scratch));
  ring->scratch = scratch;
  *borrowed = (rr_borrowed_buffer){.buffer = ring->buffer,
                                   .pinned = ring->pinned,
                                   .queue = ring->queues[0][0],
                                   .scratch = scratch};
  return RR_OK;
}

rr_status rr_chunk_copies_add(rr_chunk_copies *copies, rr_address address, uint64_t size,
                              uint64_t first_tag) {
  for (uint64_t i = 0; i < rr_chunk_count(size); i++)
    RR_TRY(RR_PUSH(copies, rr_chunk_copy_of(address, size, i, first_tag + i)));
  return RR_OK;
}

static uint64_t padded_size(const rr_chunk_copy *copy) {
  return rr_round_up(copy->size, CHUNK_ALIGNMENT);
}

rr_cargo rr_cargo_of(const rr_chunk_copy *copies, size_t count, char *bytes, uint64_t room) {
  rr_cargo cargo = {.copies = copies, .bytes = bytes};
  while (cargo.count < rr_min(count, RR_MAX_BATCH) && cargo.size + copies[cargo.count].size <= room)
    cargo.size += padded_size(&copies[cargo.count++]);
  return cargo;
}

void rr_cargo_as_batch(const rr_cargo *cargo, rr_batch *batch) {
  batch->copies = cargo->copies;
  batch->count = cargo->count;
  char *bytes = cargo->bytes;
  for (size_t i = 0; i < cargo->count; bytes += padded_size(&cargo->copies[i++]))
    batch->data[i] = bytes;
}

/* Drivers refuse a copy across two ranges, even if they are neighbours. */
rr_status rr_cargo_send(const rr_cargo *cargo, rr_device *device, rr_queue *queue, bool is_upload) {
  char *bytes = cargo->bytes;
  for (const rr_chunk_copy *copy = cargo->copies, *end = copy + cargo->count; copy < end;) {
    rr_address address = copy->address;
    uint64_t size = copy++->size;
    while (copy < end && copy->continues_range && copy->address == address + size &&
           size % RR_CHUNK_SIZE == 0)
      size += copy++->size;
    RR_TRY(is_upload ? device->ops->upload(device, queue, address, bytes, size)
                     : device->ops->download(device, queue, bytes, address, size));
    bytes += rr_round_up(size, CHUNK_ALIGNMENT);
  }
  return RR_OK;
}

/* What the copies cost, in bytes: a small one costs as much as a page. */
static uint64_t weight_of(const rr_chunk_copies *copies) {
  uint64_t total = 0;
  RR_EACH (copy, copies) {
    total += rr_max(copy->size, 4 * RR_KIB);
  }
  return total;
}

rr_shares rr_shares_of(const rr_chunk_copies *copies, uint64_t largest_batch) {
  uint64_t total = copies ? weight_of(copies) : UINT64_MAX, size = largest_batch;
  /* Several batches to a lane let a short transfer start soon and end evenly. */
  while (size > MIN_BATCH_SIZE && total / size / rr_pool_size() < 4)
    size /= 2;
  return (rr_shares){(unsigned)rr_max(1, rr_min(total / (2 * size), rr_pool_size())), size};
}
