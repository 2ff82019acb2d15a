/* A small launch with one of everything, for the tests of the recording format. */
#ifndef RR_SAMPLE_H
#define RR_SAMPLE_H

#include "recording/recording.h"

#define SAMPLE_KERNEL "__omp_offloading_48_5f678667_run_event_based_simulation_l44"
#define SAMPLE_STEM "5681756204876336171_6652394454608725381"

#define SAMPLE_ARENA UINT64_C(0x200084000000)
#define SAMPLE_X SAMPLE_ARENA /* three chunks and a bit; the kernel only reads it */
#define SAMPLE_X_SIZE (3 * RR_CHUNK_SIZE + 40)
#define SAMPLE_Y (SAMPLE_ARENA + 8 * RR_MIB) /* the section y[100:512], which it writes */
#define SAMPLE_Y_SIZE UINT64_C(4096)
#define SAMPLE_COUNTER UINT64_C(0x7f0000001000) /* a global of 8 bytes, which it writes */

typedef struct sample_launch {
  rr_store_writer *writer;
  rr_launch launch;
  rr_ranges before, after;
  rr_variables variables;
  rr_symbols symbols;
} sample_launch;

/* The byte that the sample holds at an address. */
uint8_t sample_byte(rr_address address, bool is_after);

/* Stores the memory and the image. A test may change the sample before publishing it. */
rr_status sample_create(const char *directory, sample_launch *sample);
/* Stores the tables, and publishes the manifest. */
rr_status sample_publish(sample_launch *sample);
void sample_clear(sample_launch *sample);

/* Publishes an unchanged sample in a new temporary directory, and gives its path. */
const char *sample_path(void);
/* Publishes a sample that a test has changed, clears it and gives its path. */
const char *sample_finish(sample_launch *sample);
/* Checks that [address, address + size) holds the sample's bytes. */
void sample_check_memory(const rr_recording *recording, rr_address address, uint64_t size,
                         bool is_after);

#endif
