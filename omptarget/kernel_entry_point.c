#include "omptarget/debug_types.h"
#include "omptarget/mappings.h"
#include "omptarget/runtime.h"
#include "omptarget/target_region.h"
#include "plugins-nextgen/common/intercept/recorder.h"
#include "plugins-nextgen/common/intercept/suspension.h"

static size_t count_arguments(const rr_region *region) {
  const rr_target_region *self = (const rr_target_region *)region;
  size_t count = self->version == TGT_ARGUMENTS_3;
  for (size_t i = 0; i < self->entry_count; i++)
    count += (self->maps.types[i] & TGT_MAP_KERNEL_ARGUMENT) != 0;
  return count;
}

static rr_type type_of_global(const rr_region *region, const char *symbol) {
  return rr_debug_type_of_global(region->host_code, symbol);
}

/* Most launches are not recorded, so entries are read late, unless mapping adds to them or attaches
 * their pointers. */
static bool must_read_entries_now(const tgt_kernel_arguments *arguments) {
  int64_t types = 0;
  for (size_t i = 0; i < arguments->count; i++)
    types |= arguments->maps.types[i];
  return arguments->maps.mappers || (types & (TGT_MAP_POINTER_AND_OBJECT | TGT_MAP_ATTACH));
}

static void understand(rr_target_region *region, rr_open_call *open, const tgt_ident *ident,
                       int32_t teams, const tgt_kernel_arguments *arguments) {
  *region = (rr_target_region){
      .base = {.is_understood = true,
               .location = ident ? ident->location : NULL,
               .host_code = open->host_code,
               .has_teams = teams != TGT_NO_TEAMS,
               .is_nowait = arguments->flags & TGT_FLAG_NOWAIT,
               .num_teams = (int32_t)arguments->teams[0] > 0 ? arguments->teams[0] : 0,
               .thread_limit = (int32_t)arguments->threads[0] > 0 ? arguments->threads[0] : 0,
               .trip_count = arguments->trip_count,
               .passes_argument_block = arguments->version == TGT_ARGUMENTS_4,
               .count_arguments = count_arguments,
               .annotate = rr_target_region_annotate,
               .type_of_global = type_of_global},
      .call = open,
      .version = arguments->version,
      .maps = arguments->maps,
      .entry_count = arguments->count};
  if (!must_read_entries_now(arguments))
    return;
  rr_call_add_entries(open, &arguments->maps, arguments->count);
  RR_EACH (entry, &open->entries) {
    entry->device_slot = rr_mapped_address(open->call.device_number, entry->slot);
  }
}

int __tgt_target_kernel(const tgt_ident *ident, int64_t device, int32_t teams, int32_t threads,
                        void *region_id, tgt_kernel_arguments *arguments) {
  const rr_runtime *runtime = rr_stock_runtime();
  if (!rr_recorder_is_active())
    return runtime->__tgt_target_kernel(ident, device, teams, threads, region_id, arguments);
  rr_target_region region = {0};
  rr_open_call open = {.call.region = &region.base, .host_code = __builtin_return_address(0)};
  rr_resume_for_use();
  rr_call_begin(&open, device);
  if (arguments->version == TGT_ARGUMENTS_3 || arguments->version == TGT_ARGUMENTS_4) {
    understand(&region, &open, ident, teams, arguments);
  } else {
    rr_set_error("the program passes kernel arguments of version %u; this release knows those of "
                 "LLVM 19 to 23",
                 arguments->version);
    rr_recorder_stop();
  }
  int result = runtime->__tgt_target_kernel(ident, device, teams, threads, region_id, arguments);
  rr_call_end(&open);
  return result;
}
