#include "plugins-nextgen/common/memory/snapshot.h"

#include "plugins-nextgen/common/device/transfer.h"

#include <string.h>

enum { PREFETCH_DISTANCE = 8 }; /* in chunks */
/* Finding these takes a tenth of a millisecond, and moving them keeps the bus busy for one. */
enum { NEW_CHUNKS_AT_A_TIME = 1024 };

typedef struct rr_known_range {
  rr_address address;
  rr_blob content;
  rr_fingerprint *fingerprints; /* of each chunk; NULL until the range is first stored */
  rr_ref *refs;
} known_range;

typedef struct changed_range {
  const rr_range *range;
  known_range *known;
  const rr_fingerprint *latest;
  bool is_new;
  uint64_t next; /* its first chunk that has not been looked at */
} changed_range;

/* A chunk that has to cross the bus. */
typedef struct new_chunk {
  rr_ref *ref;
  rr_ref *in_table; /* NULL if the table does not have it */
  /* The host may write pinned or managed memory after it was fingerprinted, so for such a chunk
   * this is taken again, from the copy. NULL for others. */
  rr_fingerprint *unsure;
} new_chunk;

/* A chunk that the table has. The table's reference might be filled in only by this transfer. */
typedef struct twin_chunk {
  rr_ref *ref;
  const rr_ref *original;
} twin_chunk;

typedef struct snapshot {
  const rr_snapshotter *snapshotter;
  rr_device *device;
  rr_store_writer *writer;
  rr_chunk_table *stored;
  rr_spans spans;
  RR_ARRAY(changed_range) changed;
  size_t next_changed;    /* the first of those with chunks left to look at */
  rr_chunk_copies copies; /* tagged with their index in `new_chunks` */
  RR_ARRAY(new_chunk) new_chunks;
  RR_ARRAY(twin_chunk) twins;
} snapshot;

static void forget_range(known_range *known) {
  free(known->fingerprints);
  free(known->refs);
}

void rr_snapshotter_clear(rr_snapshotter *snapshotter) {
  RR_EACH (known, &snapshotter->known) {
    forget_range(known);
  }
  RR_CLEAR(&snapshotter->known);
  RR_CLEAR(&snapshotter->latest);
}

/* Makes `known` match `ranges` index for index, keeping what is known of those that are still
 * there. */
static rr_status match_ranges(rr_snapshotter *snapshotter, const rr_ranges *ranges) {
  __typeof__(snapshotter->known) matched = {0};
  RR_TRY(RR_RESERVE(&matched, ranges->count));
  size_t old = 0;
  RR_EACH (range, ranges) {
    known_range current = {.address = range->address, .content.size = range->content.size};
    for (; old < snapshotter->known.count; old++) {
      known_range *known = &snapshotter->known.items[old];
      if (known->address > range->address)
        break;
      if (known->address == range->address && known->content.size == range->content.size)
        current = *known;
      else
        forget_range(known);
    }
    matched.items[matched.count++] = current;
  }
  for (; old < snapshotter->known.count; old++)
    forget_range(&snapshotter->known.items[old]);
  RR_CLEAR(&snapshotter->known);
  snapshotter->known = matched;
  return RR_OK;
}

/* Finds a changed chunk in the table, or queues it for the bus. */
static rr_status place_chunk(snapshot *job, const rr_range *range, known_range *known,
                             uint64_t index) {
  rr_fingerprint *fingerprint = &known->fingerprints[index];
  rr_ref *ref = &known->refs[index];
  *ref = rr_zero_ref(rr_chunk_size(range->content.size, index));
  if (rr_same_fingerprint(*fingerprint, (rr_fingerprint){0, 0}))
    return RR_OK;
  const rr_ref *found = rr_chunk_table_find(job->stored, *fingerprint, ref->size);
  if (found)
    return RR_PUSH(&job->twins, (twin_chunk){ref, found});
  new_chunk chunk = {.ref = ref};
  if (range->kind == RR_RANGE_PINNED || range->kind == RR_RANGE_MANAGED)
    chunk.unsure = fingerprint;
  else
    chunk.in_table = rr_chunk_table_add(job->stored, *fingerprint, ref->size);
  uint64_t tag = job->new_chunks.count;
  RR_TRY(RR_PUSH(&job->new_chunks, chunk));
  return RR_PUSH(&job->copies, rr_chunk_copy_of(range->address, range->content.size, index, tag));
}

static rr_status note_if_changed(snapshot *job, const rr_range *range, known_range *known,
                                 const rr_fingerprint *latest) {
  uint64_t count = rr_chunk_count(range->content.size);
  bool is_new = !known->fingerprints;
  if (is_new) {
    known->fingerprints = malloc(count * sizeof *known->fingerprints);
    known->refs = malloc(count * sizeof *known->refs);
    if (!known->fingerprints || !known->refs)
      return RR_OUT_OF_MEMORY();
  } else if (memcmp(known->fingerprints, latest, count * sizeof *latest) == 0) {
    return RR_OK;
  }
  return RR_PUSH(&job->changed, (changed_range){range, known, latest, is_new, 0});
}

/* Goes on through the range until there are `enough` new chunks. */
static rr_status place_changed_chunks(snapshot *job, changed_range *changed, size_t enough) {
  known_range *known = changed->known;
  const rr_fingerprint *latest = changed->latest;
  uint64_t count = rr_chunk_count(known->content.size), i = changed->next;
  for (; i < count && job->new_chunks.count < enough; i++) {
    if (!changed->is_new && rr_same_fingerprint(known->fingerprints[i], latest[i]))
      continue;
    rr_chunk_table_prefetch(job->stored, latest[rr_min(i + PREFETCH_DISTANCE, count - 1)]);
    known->fingerprints[i] = latest[i];
    RR_TRY(place_chunk(job, changed->range, known, i));
  }
  changed->next = i;
  job->next_changed += i == count;
  return RR_OK;
}

static rr_status find_new_chunks(void *context, bool *is_done) {
  snapshot *job = context;
  size_t enough = job->new_chunks.count + NEW_CHUNKS_AT_A_TIME;
  while (job->next_changed < job->changed.count && job->new_chunks.count < enough)
    RR_TRY(place_changed_chunks(job, &job->changed.items[job->next_changed], enough));
  *is_done = job->next_changed == job->changed.count;
  return RR_OK;
}

static rr_status store_batch(void *context, unsigned lane, const rr_batch *batch) {
  snapshot *job = context;
  rr_piece pieces[RR_MAX_BATCH];
  for (size_t i = 0; i < batch->count; i++) {
    const new_chunk *chunk = &job->new_chunks.items[batch->copies[i].tag];
    pieces[i] = (rr_piece){batch->data[i], batch->copies[i].size, chunk->ref};
    if (chunk->unsure)
      *chunk->unsure = rr_fingerprint_as(job->device, pieces[i].data, pieces[i].size);
    if (job->snapshotter->rewrite)
      job->snapshotter->rewrite(job->snapshotter->context, batch->copies[i].address, batch->data[i],
                                pieces[i].size);
  }
  RR_TRY(rr_store_append(job->writer, lane, pieces, batch->count));
  for (size_t i = 0; i < batch->count; i++) {
    const new_chunk *chunk = &job->new_chunks.items[batch->copies[i].tag];
    if (!chunk->unsure && !chunk->ref->stored_size) /* zeros, which its fingerprint did not say */
      return RR_FAIL(RR_ERR_DRIVER, "device memory changed while the launch had the device alone");
    if (chunk->in_table)
      *chunk->in_table = *chunk->ref;
  }
  return RR_OK;
}

static void remember_unsure(rr_chunk_table *table, const new_chunk *chunk) {
  if (!chunk->ref->stored_size || rr_chunk_table_find(table, *chunk->unsure, chunk->ref->size))
    return;
  rr_ref *in_table = rr_chunk_table_add(table, *chunk->unsure, chunk->ref->size);
  if (in_table)
    *in_table = *chunk->ref;
}

static rr_status store_new_chunks(snapshot *job) {
  size_t most = 0;
  RR_EACH (changed, &job->changed) {
    most += rr_chunk_count(changed->range->content.size);
  }
  rr_chunk_table_make_room(job->stored, most);
  /* The lanes read these two arrays while they grow, so they must never move. */
  RR_TRY(RR_RESERVE(&job->new_chunks, most));
  RR_TRY(RR_RESERVE(&job->copies, most));
  RR_TRY(
      rr_transfer_download_as_found(job->device, &job->copies, find_new_chunks, store_batch, job));
  RR_EACH (chunk, &job->new_chunks) {
    if (chunk->unsure)
      remember_unsure(job->stored, chunk);
  }
  RR_EACH (twin, &job->twins) {
    *twin->ref = *twin->original;
  }
  return RR_OK;
}

static rr_status take(snapshot *job, rr_snapshotter *snapshotter, rr_ranges *ranges) {
  RR_TRY(match_ranges(snapshotter, ranges));
  RR_EACH (range, ranges) {
    if (!(range->flags & RR_RANGE_OMITTED))
      RR_TRY(rr_spans_add(&job->spans, range->address, range->content.size, 0));
  }
  RR_TRY(RR_RESERVE(&snapshotter->latest, rr_spans_chunk_count(&job->spans)));
  RR_TRY(rr_spans_fingerprint(job->device, &job->spans, snapshotter->latest.items));

  const rr_fingerprint *latest = snapshotter->latest.items;
  for (size_t i = 0; i < ranges->count; i++) {
    if (ranges->items[i].flags & RR_RANGE_OMITTED)
      continue;
    RR_TRY(note_if_changed(job, &ranges->items[i], &snapshotter->known.items[i], latest));
    latest += rr_chunk_count(ranges->items[i].content.size);
  }
  RR_TRY(store_new_chunks(job));

  RR_EACH (changed, &job->changed) {
    known_range *known = changed->known;
    RR_TRY(rr_blob_from_refs(job->writer, known->refs, known->content.size, &known->content));
  }
  for (size_t i = 0; i < ranges->count; i++)
    if (!(ranges->items[i].flags & RR_RANGE_OMITTED))
      ranges->items[i].content = snapshotter->known.items[i].content;
  return RR_OK;
}

rr_status rr_snapshot_take(rr_snapshotter *snapshotter, rr_device *device, rr_store_writer *writer,
                           rr_chunk_table *stored, rr_ranges *ranges, rr_list *list) {
  snapshot job = {.snapshotter = snapshotter, .device = device, .writer = writer, .stored = stored};
  rr_status status = take(&job, snapshotter, ranges);
  RR_CLEAR(&job.spans);
  RR_CLEAR(&job.changed);
  RR_CLEAR(&job.copies);
  RR_CLEAR(&job.new_chunks);
  RR_CLEAR(&job.twins);
  RR_TRY(status);
  return list ? rr_list_store(writer, ranges->items, ranges->count, sizeof *ranges->items, list)
              : RR_OK;
}
