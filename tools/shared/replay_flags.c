#include "tools/shared/replay_flags.h"

#include <string.h>

rr_status rr_read_device(const char *text, void *device) {
  uint64_t number = 0;
  bool is_recorded = strcmp(text, "-1") == 0;
  if (!is_recorded && (rr_parse_number(text, &number) != RR_OK || number > INT_MAX))
    return RR_FAIL(RR_ERR_INVALID, "'%s' is neither a device number nor -1", text);
  *(int *)device = is_recorded ? -1 : (int)number;
  return RR_OK;
}

void rr_replay_request_prepare(rr_replay_request *request) {
  (void)rr_replay_defaults(&request->options);
}

rr_status rr_replay_request_check(const rr_replay_request *request) {
  rr_replay_options unused;
  RR_TRY(rr_replay_defaults(&unused));
  const rr_rebuild_request *rebuild = &request->rebuild;
  if (request->repetitions == 0)
    return RR_FAIL(RR_ERR_INVALID, "invalid number of repetitions");
  if (rebuild->path && rebuild->from_bitcode)
    return RR_FAIL(RR_ERR_INVALID, "give either --image or --load-bitcode");
  if (rebuild->kernel && !rebuild->path)
    return RR_FAIL(RR_ERR_INVALID, "--image-kernel needs --image");
  if (!rr_wants_rebuild(rebuild) && (rebuild->compiler.level || rebuild->compiler.clang))
    return RR_FAIL(RR_ERR_INVALID, "--opt-level and --clang need --load-bitcode or --image");
  return RR_OK;
}
