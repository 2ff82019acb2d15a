/* A stretch of a journal as it lies on a stage: its keyframe, and memory behind every allocation
 * that it will make, so that its steps need map and unmap nothing. Callers speak of recorded
 * addresses and recorded bytes. The device must be idle while they read. */
#ifndef RR_PLACED_STRETCH_H
#define RR_PLACED_STRETCH_H

#include "plugins-nextgen/common/replayer/stage.h"
#include "recording/journal/journal.h"

/* A global that the program has not changed, and that another build gives another initial value. */
typedef struct rr_new_initial {
  rr_digest recorded;
  rr_hash loaded;
} rr_new_initial;

/* Set the stage's options and zero the rest. */
typedef struct rr_placed_stretch {
  rr_stage stage;
  rr_device *device;
  rr_recording keyframe;
  rr_ranges room; /* the keyframe's ranges and the later allocations, joined where they overlap */
  rr_relocation relocation, inverse;
  _Atomic uint64_t guesses; /* words relocated so far only because they look like pointers */
  RR_ARRAY(rr_new_initial)
  initials; /* sorted; while a global has that value, it counts as recorded */
} rr_placed_stretch;

rr_status rr_place_stretch(rr_placed_stretch *placed, const rr_journal *journal, size_t stretch);
/* Moves the keyframe's globals to another build of its first image, before any step is done. */
rr_status rr_placed_switch_to(rr_placed_stretch *placed, const rr_staged_image *build);
void rr_placed_stretch_clear(rr_placed_stretch *placed);

/* Where recorded memory is now. RR_ERR_DAMAGED unless it lies inside one range of the room. */
rr_status rr_placed_address(const rr_placed_stretch *placed, rr_address address, uint64_t size,
                            rr_address *live);
/* The kernel of a launch of the stretch. */
rr_status rr_placed_kernel(rr_placed_stretch *placed, const rr_launch *launch, rr_kernel **kernel);

/* Reads memory, with its pointers mapped back. */
rr_status rr_placed_read(const rr_placed_stretch *placed, rr_address address, void *data,
                         uint64_t size);
/* Uploads a blob of the journal's store, with its pointers relocated. */
rr_status rr_placed_write(rr_placed_stretch *placed, rr_address address, const rr_blob *blob);

/* Gives the first of the digests that memory does not have, or NULL. */
rr_status rr_placed_compare(const rr_placed_stretch *placed, const rr_digests *expected,
                            const rr_digest **mismatch);
/* Whether a chunk that was read from memory has the digest. It may map the pointers in it back. */
bool rr_placed_chunk_matches(const rr_placed_stretch *placed, const rr_digest *expected,
                             void *data);
/* Sets the hash of each digest to what a check would have recorded now. */
rr_status rr_placed_digest(const rr_placed_stretch *placed, rr_digests *digests);

#endif
