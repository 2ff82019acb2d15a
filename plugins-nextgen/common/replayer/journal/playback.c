#include "plugins-nextgen/common/replayer/journal/playback.h"

rr_status rr_playback_begin(rr_playback *playback, rr_journal *journal, size_t stretch) {
  rr_placed_stretch *placed = &playback->placed;
  playback->queue.reads.count = 0;
  if (playback->queue.queue)
    RR_TRY(rr_playback_settle(playback));
  playback->journal = journal;
  playback->stretch = stretch;
  playback->done = playback->confirmed = 0;
  playback->departure = (rr_departure){0};
  playback->substitute = (rr_substitute){0};
  RR_TRY(rr_place_stretch(placed, journal, stretch));
  if (playback->queue.device != placed->device || !playback->queue.queue) {
    rr_step_queue_close(&playback->queue);
    RR_TRY(rr_step_queue_open(&playback->queue, placed->device));
  }
  rr_step_cursor_start(&playback->cursor, journal, stretch);
  return rr_step_cursor_next(&playback->cursor, &playback->next);
}

void rr_playback_clear(rr_playback *playback) {
  rr_step_queue_close(&playback->queue);
  rr_placed_stretch_clear(&playback->placed);
  RR_CLEAR(&playback->digests);
}

rr_status rr_playback_settle(rr_playback *playback) {
  return rr_step_queue_settle(&playback->queue);
}

static rr_status write_memory(rr_playback *playback, const rr_step *step) {
  const rr_memory_step *memory = &step->memory;
  if (memory->size > RR_CHUNK_SIZE) {
    RR_TRY(rr_playback_settle(playback));
    return rr_placed_write(&playback->placed, memory->address, &step->blob);
  }
  rr_address live;
  void *room;
  RR_TRY(rr_placed_address(&playback->placed, memory->address, memory->size, &live));
  RR_TRY(rr_step_queue_claim(&playback->queue, memory->size, &room));
  RR_TRY(rr_journal_read_payload(playback->journal, step, room));
  playback->placed.guesses +=
      rr_relocate_memory(&playback->placed.relocation, memory->address, room, memory->size).count;
  return rr_step_queue_upload(&playback->queue, live, room, memory->size);
}

static rr_status fill_or_copy(rr_playback *playback, const rr_step *step) {
  const rr_memory_step *memory = &step->memory;
  rr_span span = {.size = memory->size, .operand = memory->pattern};
  if (step->kind != RR_STEP_COPY) {
    RR_TRY(rr_placed_address(&playback->placed, memory->address, span.size, &span.address));
    return rr_step_queue_write(&playback->queue, RR_TASK_FILL, span);
  }
  RR_TRY(rr_placed_address(&playback->placed, memory->source, span.size, &span.address));
  RR_TRY(rr_placed_address(&playback->placed, memory->address, span.size, &span.operand));
  return rr_step_queue_write(&playback->queue, RR_TASK_COPY, span);
}

static rr_status compare(rr_playback *playback, const rr_digests *expected) {
  const rr_digest *mismatch = NULL;
  RR_TRY(rr_playback_settle(playback));
  if (!rr_playback_has_departed(playback))
    RR_TRY(rr_placed_compare(&playback->placed, expected, &mismatch));
  if (mismatch)
    playback->departure = (rr_departure){*mismatch, playback->done};
  return RR_OK;
}

static void compare_read(void *context, const rr_queued_read *read, void *data) {
  rr_playback *playback = context;
  if (!rr_playback_has_departed(playback) &&
      !rr_placed_chunk_matches(&playback->placed, &read->subject, data))
    playback->departure = (rr_departure){read->subject, read->tag};
}

static rr_status check_read(rr_playback *playback, const rr_memory_step *memory) {
  rr_digest expected = {memory->address, memory->size, memory->digest};
  if (memory->size > RR_CHUNK_SIZE)
    return compare(playback, &(rr_digests){&expected, 1, 1});
  rr_address live;
  RR_TRY(rr_placed_address(&playback->placed, memory->address, memory->size, &live));
  return rr_step_queue_read(
      &playback->queue, live,
      &(rr_queued_read){compare_read, playback, expected, playback->done, NULL});
}

static rr_status check(rr_playback *playback, const rr_step *step) {
  RR_TRY(rr_journal_read_digests(playback->journal, step, &playback->digests));
  RR_TRY(compare(playback, &playback->digests));
  if (!rr_playback_has_departed(playback) && !(step->flags & RR_STEP_PARTIAL))
    playback->confirmed = playback->done;
  return RR_OK;
}

static rr_status run_kernel(rr_playback *playback, const rr_step *step) {
  rr_launch launch;
  RR_TRY(rr_journal_describe(playback->journal, step, &launch));
  rr_invocation invocation = {.geometry = launch.geometry,
                              .settings = &launch.settings,
                              .arguments = playback->arguments,
                              .argument_size = step->launch.argument_size};
  RR_TRY(rr_placed_kernel(&playback->placed, &launch, &invocation.kernel));
  RR_TRY(rr_journal_read_payload(playback->journal, step, playback->arguments));
  playback->placed.guesses +=
      rr_relocate_arguments(&playback->placed.relocation, &launch, playback->arguments);
  if (playback->substitute.apply)
    RR_TRY(playback->substitute.apply(playback->substitute.context, &launch, &invocation));
  rr_status status = rr_step_queue_launch(&playback->queue, &invocation);
  /* The driver may have refused the program too. If it did not, the next check will tell. */
  if (status != RR_ERR_INVALID)
    RR_TRY(status);
  return playback->awaits_launches ? rr_playback_settle(playback) : RR_OK;
}

static rr_status launch(rr_playback *playback, const rr_step *step) {
  playback->done++;
  if (playback->before_launch)
    playback->before_launch(playback->context, playback->done);
  return step->flags & RR_STEP_KEPT ? RR_OK : run_kernel(playback, step);
}

static rr_status do_step(rr_playback *playback, const rr_step *step) {
  switch ((rr_step_kind)step->kind) {
  case RR_STEP_WRITE:
    return write_memory(playback, step);
  case RR_STEP_ALLOCATE:
  case RR_STEP_FILL:
  case RR_STEP_COPY:
    return fill_or_copy(playback, step);
  case RR_STEP_READ:
    return check_read(playback, &step->memory);
  case RR_STEP_CHECK:
    return check(playback, step);
  case RR_STEP_LAUNCH:
    return launch(playback, step);
  default:
    return RR_OK;
  }
}

rr_status rr_playback_advance(rr_playback *playback) {
  rr_step *next = &playback->next;
  do {
    RR_TRY(do_step(playback, next));
    RR_TRY(rr_step_cursor_next(&playback->cursor, next));
  } while (next->kind == RR_STEP_WRITE && next->flags & RR_STEP_KEPT);
  return RR_OK;
}

rr_status rr_playback_seek(rr_playback *playback, uint64_t position) {
  while (playback->next.kind != RR_STEP_END &&
         !(rr_playback_is_at_launch(playback) && playback->done + 1 >= position))
    RR_TRY(rr_playback_advance(playback));
  return RR_OK;
}

rr_status rr_playback_confirm(rr_playback *playback) {
  uint64_t wanted = playback->done;
  while (playback->next.kind != RR_STEP_END && playback->confirmed < wanted &&
         !rr_playback_has_departed(playback))
    RR_TRY(rr_playback_advance(playback));
  return rr_playback_settle(playback);
}
