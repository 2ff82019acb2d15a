/* Events. Their times are those at which the work would have ended, had none been put off. */
#include "test/sim/cuda/sim.h"

#undef cuEventElapsedTime

struct CUevent_st {
  sim_tag tag;
  CUevent next;
  CUcontext context;
  bool has_timing;
  CUstream stream; /* of the latest record, or NULL */
  uint64_t count;  /* of the stream's work, up to that record */
  uint64_t time;
};

static CUevent events;

static CUresult check(CUevent event) {
  SIM_REQUIRE(event && event->tag == SIM_EVENT, INVALID_HANDLE);
  return sim_check_context(event->context);
}

void sim_stamp_event(CUevent event, CUstream stream) {
  if (event->stream == stream && event->count == stream->done + 1)
    event->time = stream->clock;
}

SIM_API cuEventCreate(CUevent *event, unsigned flags) {
  SIM_ENTER_CONTEXT();
  *event = sim_allocate(sizeof **event);
  **event = (struct CUevent_st){.tag = SIM_EVENT,
                                .next = events,
                                .context = sim_current,
                                .has_timing = !(flags & CU_EVENT_DISABLE_TIMING)};
  events = *event;
  return CUDA_SUCCESS;
}

SIM_API cuEventDestroy_v2(CUevent event) {
  SIM_ENTER();
  SIM_TRY(check(event));
  event->tag = SIM_DEAD;
  return CUDA_SUCCESS;
}
SIM_ALIAS(cuEventDestroy, cuEventDestroy_v2);

SIM_API cuEventRecord(CUevent event, CUstream stream) {
  SIM_ENTER();
  SIM_TRY(check(event));
  SIM_TRY(sim_find_stream(&stream));
  SIM_REQUIRE(event->context == stream->context, INVALID_HANDLE);
  sim_work *work = sim_new_work(sizeof *work, NULL);
  work->event = event;
  sim_submit(stream, work);
  event->stream = stream->capture ? NULL : stream;
  event->count = stream->submitted;
  return CUDA_SUCCESS;
}
SIM_PER_THREAD(cuEventRecord, (CUevent event, CUstream stream), (event, stream))

SIM_API cuEventQuery(CUevent event) {
  SIM_ENTER();
  SIM_TRY(check(event));
  return event->stream ? sim_poll(event->stream, event->count) : CUDA_SUCCESS;
}

SIM_API cuEventSynchronize(CUevent event) {
  SIM_ENTER();
  SIM_TRY(check(event));
  return event->stream ? sim_wait(event->stream, event->count) : CUDA_SUCCESS;
}

static CUresult check_time(CUevent event) {
  SIM_TRY(check(event));
  SIM_REQUIRE(event->stream && event->has_timing, INVALID_HANDLE);
  return CUDA_SUCCESS;
}

SIM_API cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  SIM_ENTER();
  SIM_TRY(check_time(start));
  SIM_TRY(check_time(end));
  SIM_TRY(sim_poll(end->stream, end->count));
  SIM_TRY(sim_poll(start->stream, start->count));
  *milliseconds = (float)(int64_t)(end->time - start->time) / 1e6F;
  return CUDA_SUCCESS;
}

SIM_API cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  SIM_ENTER();
  SIM_TRY(check(event));
  SIM_TRY(sim_find_stream(&stream));
  SIM_REQUIRE(flags == 0, INVALID_VALUE);
  sim_work *work = sim_new_work(sizeof *work, NULL);
  work->awaited = event->stream;
  work->awaited_count = event->count;
  sim_submit(stream, work);
  return CUDA_SUCCESS;
}
