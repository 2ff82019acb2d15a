#include "plugins-nextgen/common/replayer/journal/placed_stretch.h"

#include "base/hash_set.h"
#include "plugins-nextgen/common/device/prints.h"

#include <inttypes.h>

static rr_status impossible_memory(rr_address address) {
  return RR_FAIL(RR_ERR_DAMAGED, "a step uses memory at 0x%" PRIx64 " that the journal lacks",
                 address);
}

/* Damage ends the list early, and the replay reports it on getting there. */
static rr_status list_allocations(const rr_journal *journal, size_t stretch, rr_hash_set *seen,
                                  rr_ranges *room) {
  rr_step_cursor cursor;
  rr_step_cursor_start(&cursor, journal, stretch);
  for (rr_step step; rr_step_cursor_next(&cursor, &step) == RR_OK && step.kind != RR_STEP_END;) {
    if (step.kind != RR_STEP_ALLOCATE)
      continue;
    rr_hash key = rr_hash_bytes(&step.memory, sizeof step.memory);
    if (!rr_hash_set_has(seen, key))
      RR_TRY(RR_PUSH(room,
                     (rr_range){.address = step.memory.address, .content.size = step.memory.size}));
    RR_TRY(rr_hash_set_add(seen, key));
  }
  return RR_OK;
}

/* The ranges are sorted. No arena is larger than 1 TiB, and the driver's grows downwards too. */
static rr_status check_arena(const rr_ranges *room, const rr_launch *keyframe) {
  rr_address start = keyframe->arena_is_drivers ? UINT64_MAX : keyframe->arena_base;
  RR_EACH (range, room) {
    if (range->kind != RR_RANGE_DEVICE)
      continue;
    if (keyframe->arena_is_drivers)
      start = rr_min(start, range->address);
    if (range->address < start || range->address + range->content.size - start > RR_TIB)
      return RR_FAIL(RR_ERR_DAMAGED,
                     "an arena at 0x%" PRIx64 " cannot hold the allocation at 0x%" PRIx64, start,
                     range->address);
  }
  return RR_OK;
}

static rr_status join_overlapping(rr_ranges *room) {
  size_t kept = 0;
  RR_EACH (range, room) {
    rr_range *last = kept ? &room->items[kept - 1] : NULL;
    rr_address end = range->address + range->content.size;
    if (!last || range->address - last->address >= last->content.size)
      room->items[kept++] = *range;
    else if (last->kind == RR_RANGE_DEVICE && range->kind == RR_RANGE_DEVICE)
      last->content.size = rr_max(last->content.size, end - last->address);
    else
      return impossible_memory(range->address);
  }
  room->count = kept;
  return RR_OK;
}

static rr_status list_room(rr_placed_stretch *placed, const rr_journal *journal, size_t stretch) {
  placed->room.count = 0;
  RR_EACH (range, &placed->keyframe.before) {
    RR_TRY(RR_PUSH(&placed->room, *range));
  }
  rr_hash_set seen = {0};
  rr_status status = list_allocations(journal, stretch, &seen, &placed->room);
  rr_hash_set_clear(&seen);
  RR_TRY(status);
  RR_SORT(&placed->room, rr_compare_keys);
  RR_TRY(check_arena(&placed->room, &placed->keyframe.launch));
  return join_overlapping(&placed->room);
}

/* The stage knows where the keyframe has gone. The later allocations move with the arena. */
static rr_status build_relocation(rr_placed_stretch *placed, rr_segments *moves) {
  RR_EACH (segment, &placed->stage.memory.relocation.segments) {
    RR_TRY(RR_PUSH(moves, *segment));
  }
  RR_EACH (range, &placed->room) {
    bool is_backed;
    if (range->kind == RR_RANGE_DEVICE)
      RR_TRY(RR_PUSH(moves,
                     (rr_segment){range->address, range->content.size,
                                  rr_placement_of(&placed->stage.placement, range, &is_backed)}));
  }
  RR_TRY(rr_relocation_build(moves, NULL, NULL, &placed->relocation));
  return rr_relocation_invert(&placed->relocation, &placed->inverse);
}

/* From here on the steps change memory behind the stage's back. */
static rr_status take_over_from_stage(rr_placed_stretch *placed) {
  placed->stage.is_used = true;
  placed->stage.memory.knows_current = false;
  placed->device = placed->stage.placement.device;
  placed->initials.count = 0;
  rr_segments moves = {0};
  rr_status status = build_relocation(placed, &moves);
  RR_CLEAR(&moves);
  return status;
}

rr_status rr_place_stretch(rr_placed_stretch *placed, const rr_journal *journal, size_t stretch) {
  rr_recording keyframe;
  RR_TRY(rr_journal_open_keyframe(journal, stretch, &placed->keyframe, &keyframe));
  rr_recording_close(&placed->keyframe);
  placed->keyframe = keyframe;
  RR_TRY(list_room(placed, journal, stretch));
  rr_stage *stage = &placed->stage;
  stage->room = &placed->room;
  RR_TRY(rr_stage_put(stage, &placed->keyframe));
  placed->guesses = rr_live_memory_guesses(&stage->memory).count;
  return take_over_from_stage(placed);
}

static rr_status digest_globals(const rr_placed_stretch *placed, rr_digests *globals) {
  RR_EACH (range, &placed->room) {
    if (range->kind == RR_RANGE_GLOBAL)
      RR_TRY(RR_PUSH(globals, (rr_digest){.address = range->address, .size = range->content.size}));
  }
  return rr_placed_digest(placed, globals);
}

static rr_status switch_to(rr_placed_stretch *placed, const rr_staged_image *build,
                           rr_digests *before, rr_digests *after) {
  RR_TRY(digest_globals(placed, before));
  RR_TRY(rr_stage_switch_to(&placed->stage, build));
  RR_TRY(take_over_from_stage(placed));
  RR_TRY(digest_globals(placed, after));
  for (size_t i = 0; i < before->count; i++)
    if (!rr_same_hash(before->items[i].hash, after->items[i].hash))
      RR_TRY(RR_PUSH(&placed->initials, (rr_new_initial){before->items[i], after->items[i].hash}));
  return RR_OK;
}

rr_status rr_placed_switch_to(rr_placed_stretch *placed, const rr_staged_image *build) {
  rr_digests before = {0}, after = {0};
  rr_status status = switch_to(placed, build, &before, &after);
  RR_CLEAR(&before);
  RR_CLEAR(&after);
  return status;
}

void rr_placed_stretch_clear(rr_placed_stretch *placed) {
  rr_stage_clear(&placed->stage);
  rr_recording_close(&placed->keyframe);
  RR_CLEAR(&placed->room);
  RR_CLEAR(&placed->initials);
  rr_relocation_clear(&placed->relocation);
  rr_relocation_clear(&placed->inverse);
}

rr_status rr_placed_address(const rr_placed_stretch *placed, rr_address address, uint64_t size,
                            rr_address *live) {
  const rr_range *range = rr_ranges_find(&placed->room, address);
  if (!range || !size || size > range->address + range->content.size - address)
    return impossible_memory(address);
  *live = rr_relocated(&placed->relocation, address);
  return RR_OK;
}

rr_status rr_placed_kernel(rr_placed_stretch *placed, const rr_launch *launch, rr_kernel **kernel) {
  const rr_stored_image *own = &launch->images.items[0];
  const rr_launch *first = &placed->keyframe.launch;
  for (size_t i = 0; i < first->images.count; i++) {
    const rr_stored_image *image = &first->images.items[i];
    if (rr_same_content(&image->code.root, &own->code.root) &&
        rr_same_content(&image->symbols.root, &own->symbols.root))
      return rr_staged_image_kernel(placed->stage.images.items[i], launch->kernel, kernel);
  }
  return RR_FAIL(RR_ERR_DAMAGED, "the keyframe lacks the image of %s", launch->kernel);
}

rr_status rr_placed_read(const rr_placed_stretch *placed, rr_address address, void *data,
                         uint64_t size) {
  rr_address live;
  RR_TRY(rr_placed_address(placed, address, size, &live));
  RR_TRY(rr_device_read(placed->device, data, live, size));
  rr_relocate_memory(&placed->inverse, live, data, size);
  return RR_OK;
}

typedef struct blob_upload {
  rr_placed_stretch *placed;
  rr_ref *refs;
} blob_upload;

static rr_status read_batch(void *context, unsigned lane, const rr_batch *batch) {
  (void)lane;
  const blob_upload *job = context;
  for (size_t i = 0; i < batch->count; i++) {
    const rr_chunk_copy *copy = &batch->copies[i];
    RR_TRY(rr_store_read(job->placed->keyframe.store, &job->refs[copy->tag], batch->data[i]));
    job->placed->guesses +=
        rr_relocate_memory(&job->placed->relocation, copy->address, batch->data[i], copy->size)
            .count;
  }
  return RR_OK;
}

rr_status rr_placed_write(rr_placed_stretch *placed, rr_address address, const rr_blob *blob) {
  rr_address live;
  RR_TRY(rr_placed_address(placed, address, blob->size, &live));
  blob_upload job = {.placed = placed};
  RR_TRY(rr_blob_refs(placed->keyframe.store, blob, &job.refs));
  rr_chunk_copies copies = {0};
  rr_status status = rr_chunk_copies_add(&copies, live, blob->size, 0);
  if (status == RR_OK)
    status = rr_transfer_upload(placed->device, &copies, read_batch, &job);
  RR_CLEAR(&copies);
  free(job.refs);
  return status;
}

/* The prints of some memory. Where that holds pointers to what has moved, the device's own are of
 * no use, and it is read and fingerprinted on the host. */
typedef struct digesting {
  const rr_placed_stretch *placed;
  rr_prints prints;
  rr_chunk_copies doubtful;
} digesting;

static rr_status take_prints(digesting *job, const rr_digests *digests) {
  RR_EACH (digest, digests) {
    rr_address live;
    RR_TRY(rr_placed_address(job->placed, digest->address, digest->size, &live));
    RR_TRY(rr_spans_add(&job->prints.spans, live, digest->size, 0));
  }
  return rr_prints_take(&job->prints, job->placed->device);
}

static rr_status doubt(digesting *job, const rr_span *span) {
  return rr_chunk_copies_add(&job->doubtful, span->address, span->size, span->first_chunk);
}

static rr_status reprint_batch(void *context, unsigned lane, const rr_batch *batch) {
  (void)lane;
  digesting *job = context;
  for (size_t i = 0; i < batch->count; i++) {
    const rr_chunk_copy *copy = &batch->copies[i];
    if (rr_relocate_memory(&job->placed->inverse, copy->address, batch->data[i], copy->size).count)
      job->prints.chunks.items[copy->tag] =
          rr_fingerprint_as(job->placed->device, batch->data[i], copy->size);
  }
  return RR_OK;
}

static rr_status reprint_doubtful(digesting *job) {
  return rr_transfer_download(job->placed->device, &job->doubtful, reprint_batch, job);
}

static rr_status finish_digesting(digesting *job, rr_status status) {
  rr_prints_clear(&job->prints);
  RR_CLEAR(&job->doubtful);
  return status;
}

static rr_hash hash_of(const digesting *job, const rr_digests *digests, size_t index) {
  rr_hash hash = rr_prints_digest(&job->prints, index);
  const rr_new_initial *initial = RR_FLOOR(&job->placed->initials, digests->items[index].address);
  bool is_initial = initial && initial->recorded.address == digests->items[index].address &&
                    rr_same_hash(initial->loaded, hash);
  return is_initial ? initial->recorded.hash : hash;
}

static bool has_digest(const digesting *job, const rr_digests *expected, size_t index) {
  return rr_same_hash(hash_of(job, expected, index), expected->items[index].hash);
}

static rr_status compare(digesting *job, const rr_digests *expected, const rr_digest **mismatch) {
  RR_TRY(take_prints(job, expected));
  for (size_t i = 0; job->placed->inverse.highest && i < expected->count; i++)
    if (!has_digest(job, expected, i))
      RR_TRY(doubt(job, &job->prints.spans.items[i]));
  RR_TRY(reprint_doubtful(job));
  for (size_t i = 0; !*mismatch && i < expected->count; i++)
    if (!has_digest(job, expected, i))
      *mismatch = &expected->items[i];
  return RR_OK;
}

rr_status rr_placed_compare(const rr_placed_stretch *placed, const rr_digests *expected,
                            const rr_digest **mismatch) {
  digesting job = {.placed = placed};
  *mismatch = NULL;
  return finish_digesting(&job, compare(&job, expected, mismatch));
}

bool rr_placed_chunk_matches(const rr_placed_stretch *placed, const rr_digest *expected,
                             void *data) {
  uint32_t size = (uint32_t)expected->size;
  return rr_same_hash(rr_digest_of_chunk(placed->device, data, size), expected->hash) ||
         (rr_relocate_memory(&placed->inverse, expected->address, data, size).count &&
          rr_same_hash(rr_digest_of_chunk(placed->device, data, size), expected->hash));
}

/* Doubts all the globals, or all other ranges, if a word of one points to something that moved. */
static rr_status doubt_if_suspect(digesting *job, const rr_digests *digests, bool globals,
                                  rr_spans *spans) {
  const rr_placed_stretch *placed = job->placed;
  spans->count = 0;
  for (size_t i = 0; i < digests->count; i++) {
    const rr_span *span = &job->prints.spans.items[i];
    if ((rr_ranges_find(&placed->room, digests->items[i].address)->kind == RR_RANGE_GLOBAL) ==
        globals)
      RR_TRY(rr_spans_add(spans, span->address, span->size, i));
  }
  RR_ARRAY(rr_interval) moved = {0};
  RR_TRY(RR_RESERVE(&moved, placed->inverse.segments.count));
  RR_EACH (segment, &placed->inverse.segments) {
    if (segment->from != segment->to)
      moved.items[moved.count++] = (rr_interval){segment->from, segment->from + segment->size - 1};
  }
  uint8_t *marks = calloc(moved.count + 1, 1);
  rr_status status = marks ? rr_spans_scan(placed->device, spans, moved.items, moved.count, marks)
                           : RR_OUT_OF_MEMORY();
  bool is_suspect = status == RR_OK && !rr_is_zero(marks, moved.count);
  for (size_t i = 0; is_suspect && status == RR_OK && i < spans->count; i++)
    status = doubt(job, &job->prints.spans.items[spans->items[i].operand]);
  free(marks);
  RR_CLEAR(&moved);
  return status;
}

rr_status rr_placed_digest(const rr_placed_stretch *placed, rr_digests *digests) {
  digesting job = {.placed = placed};
  rr_spans spans = {0};
  rr_status status = take_prints(&job, digests);
  for (int globals = 0; status == RR_OK && globals < 2; globals++)
    status = doubt_if_suspect(&job, digests, globals, &spans);
  if (status == RR_OK)
    status = reprint_doubtful(&job);
  for (size_t i = 0; status == RR_OK && i < digests->count; i++)
    digests->items[i].hash = hash_of(&job, digests, i);
  RR_CLEAR(&spans);
  return finish_digesting(&job, status);
}
