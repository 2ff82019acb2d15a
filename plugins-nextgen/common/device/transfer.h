/* Moves chunks between a device and the pool's threads, through a small ring of pinned buffers
 * (ring.c, download.c and upload.c).
 *
 * A device's ring is made at first use and kept. One thread at a time may use it. */
#ifndef RR_TRANSFER_H
#define RR_TRANSFER_H

#include "plugins-nextgen/common/device/device.h"

/* One chunk of device memory to download or upload. */
typedef struct rr_chunk_copy {
  rr_address address;
  uint32_t size;        /* 1 to RR_CHUNK_SIZE */
  bool continues_range; /* it is not its range's first chunk */
  uint64_t tag;         /* for the caller to tell its chunks apart */
} rr_chunk_copy;

typedef RR_ARRAY(rr_chunk_copy) rr_chunk_copies;

/* The copy of chunk `index` of the range at `address`. */
static inline rr_chunk_copy rr_chunk_copy_of(rr_address address, uint64_t size, uint64_t index,
                                             uint64_t tag) {
  return (rr_chunk_copy){address + index * RR_CHUNK_SIZE, rr_chunk_size(size, index), index > 0,
                         tag};
}

/* Appends the chunks of a range, with tags that count on from `first_tag`. */
rr_status rr_chunk_copies_add(rr_chunk_copies *copies, rr_address address, uint64_t size,
                              uint64_t first_tag);

enum { RR_MAX_BATCH = 256 };

/* Consecutive copies, and where their bytes are on the host. */
typedef struct rr_batch {
  const rr_chunk_copy *copies;
  size_t count;
  void *data[RR_MAX_BATCH];
} rr_batch;

/* Reads a batch that was downloaded, or fills one to be uploaded. Several of the pool's threads
 * call it at once. */
typedef rr_status (*rr_batch_handler)(void *context, unsigned lane, const rr_batch *batch);

/* Makes the ring now, so that the first transfer is quick. */
rr_status rr_transfer_prepare(rr_device *device);
rr_status rr_transfer_download(rr_device *device, const rr_chunk_copies *copies,
                               rr_batch_handler consume, void *context);
rr_status rr_transfer_upload(rr_device *device, const rr_chunk_copies *copies,
                             rr_batch_handler produce, void *context);

/* Appends some more copies, within the room that their array already has, and tells whether those
 * were the last. Handlers of the earlier ones may be running. */
typedef rr_status (*rr_copy_finder)(void *context, bool *is_done);

/* Downloads the first copies while the calling thread is still finding the later ones. */
rr_status rr_transfer_download_as_found(rr_device *device, const rr_chunk_copies *copies,
                                        rr_copy_finder find_more, rr_batch_handler consume,
                                        void *context);

/* Copies device memory to host memory, which need not be pinned. */
rr_status rr_device_read(rr_device *device, void *data, rr_address source, uint64_t size);

/* Part of the ring as one pinned buffer, with a queue, for use between transfers. */
typedef struct rr_borrowed_buffer {
  char *buffer;      /* RR_BORROWED_SIZE bytes */
  rr_address pinned; /* where kernels find it */
  rr_queue *queue;
  rr_address scratch; /* RR_BORROWED_SIZE bytes of device memory */
} rr_borrowed_buffer;

#define RR_BORROWED_SIZE (4 * RR_MIB)

rr_status rr_transfer_borrow_buffer(rr_device *device, rr_borrowed_buffer *borrowed);

#endif
