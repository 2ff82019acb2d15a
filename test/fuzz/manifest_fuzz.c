/* A manifest, as it is and with its checksum and LLVM's keys put right. */
#include "recording/manifest.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

static const char *path;

static void make_consistent(json_t *root) {
  json_t *own = json_object_get(root, RR_OWN_KEY);
  if (!json_is_object(own))
    return;
  CHECK_OK(rr_manifest_seal(own));
  rr_launch launch = {0};
  if (rr_fields_read(own, &launch) == RR_OK && rr_launch_check(&launch) == RR_OK)
    json_object_update_new(root, rr_llvm_keys_write(&launch));
  rr_launch_clear(&launch);
}

/* Whatever loads can be written, and then loads as the same launch. */
static void check_round_trip(const rr_launch *launch) {
  char *first, *second;
  rr_launch again;
  CHECK_OK(rr_manifest_write(launch, &first));
  fuzz_write(path, first, strlen(first));
  CHECK_OK(rr_launch_load(path, &again));
  CHECK_OK(rr_manifest_write(&again, &second));
  CHECK_TEXT(second, first);
  free(first);
  free(second);
  rr_launch_clear(&again);
}

bool fuzz_one(const uint8_t *data, size_t size) {
  if (!path)
    path = path_in(temporary_directory(), "launch.json");
  fuzz_write(path, data, size);
  json_t *root;
  rr_launch launch;
  (void)rr_launch_load(path, &launch);
  rr_launch_clear(&launch);
  if (rr_manifest_parse(path, false, &root) != RR_OK)
    return false;
  make_consistent(root);
  bool is_accepted = rr_manifest_read(path, root, &launch) == RR_OK;
  if (is_accepted)
    check_round_trip(&launch);
  rr_launch_clear(&launch);
  json_decref(root);
  return is_accepted;
}
