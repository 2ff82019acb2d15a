/* Stream capture, into graphs that are one chain of work. */
#include "test/sim/cuda/sim.h"

#include <string.h>

struct CUgraph_st {
  CUgraph next;
  CUstream stream; /* while it is being captured */
  CUstreamCaptureMode mode;
  pthread_t thread;
  bool is_spoilt;
  sim_work *first, **end;
};

static CUgraph graphs;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void sim_capture(CUgraph graph, sim_work *work) {
  work->next = NULL;
  *graph->end = work;
  graph->end = &work->next;
}

static CUresult spoil(CUgraph graph) {
  graph->is_spoilt = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult sim_check_not_captured(CUstream stream) {
  return stream->capture ? spoil(stream->capture) : CUDA_SUCCESS;
}

CUresult sim_check_no_capture_in(CUcontext context) {
  SIM_EACH(graph, graphs) {
    if (graph->stream && graph->stream->context == context)
      return spoil(graph);
  }
  return CUDA_SUCCESS;
}

CUresult sim_check_no_strict_capture(void) {
  SIM_EACH(graph, graphs) {
    if (!graph->stream || rr_max(graph->mode, thread_mode) == CU_STREAM_CAPTURE_MODE_RELAXED)
      continue;
    if (pthread_equal(graph->thread, pthread_self()) ||
        rr_max(graph->mode, thread_mode) == CU_STREAM_CAPTURE_MODE_GLOBAL)
      return spoil(graph);
  }
  return CUDA_SUCCESS;
}

SIM_API cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  CUstreamCaptureMode earlier = thread_mode;
  thread_mode = *mode;
  *mode = earlier;
  return CUDA_SUCCESS;
}

SIM_API cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  SIM_ENTER_CONTEXT();
  SIM_TRY(sim_find_stream(&stream));
  SIM_REQUIRE(stream != stream->context->default_stream, STREAM_CAPTURE_UNSUPPORTED);
  SIM_REQUIRE(!stream->capture, ILLEGAL_STATE);
  CUgraph graph = sim_allocate(sizeof *graph);
  *graph = (struct CUgraph_st){.next = graphs,
                               .stream = stream,
                               .mode = mode,
                               .thread = pthread_self(),
                               .end = &graph->first};
  stream->capture = graphs = graph;
  return CUDA_SUCCESS;
}

SIM_API cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  SIM_ENTER_CONTEXT();
  SIM_TRY(sim_find_stream(&stream));
  CUgraph captured = stream->capture;
  SIM_REQUIRE(captured, ILLEGAL_STATE);
  stream->capture = NULL;
  captured->stream = NULL;
  *graph = captured->is_spoilt ? NULL : captured;
  return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

SIM_API cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  SIM_ENTER();
  SIM_TRY(sim_find_stream(&stream));
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream->capture)
    *status = stream->capture->is_spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                         : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return CUDA_SUCCESS;
}
SIM_PER_THREAD(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
               (stream, status))

/* A graph cannot be edited, so it serves as its own executable form. */
SIM_API cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                    unsigned long long flags) {
  SIM_REQUIRE(graph && flags == 0, INVALID_VALUE);
  *executable = (CUgraphExec)graph;
  return CUDA_SUCCESS;
}

SIM_API cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_TRY(sim_find_stream(&stream));
  SIM_REQUIRE(executable, INVALID_VALUE);
  SIM_EACH(work, ((CUgraph)executable)->first) {
    sim_submit(stream, memcpy(sim_allocate(work->size), work, work->size));
  }
  return CUDA_SUCCESS;
}
SIM_PER_THREAD(cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream))

SIM_API cuGraphDestroy(CUgraph graph) {
  return graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

SIM_API cuGraphExecDestroy(CUgraphExec executable) {
  return cuGraphDestroy((CUgraph)executable);
}
