/* File operations whose errors name the file. What they create is private to the user. Each is a
 * fault injection point named "file.<operation>". Writing past RLIMIT_FSIZE is an error, never a
 * signal. */
#ifndef RR_FILE_H
#define RR_FILE_H

#include "recording/base/basics.h"
#include "recording/base/status.h"

/* Like mkdir -p. */
rr_status rr_make_directory(const char *path);
/* Reads a regular file of at most `limit` bytes. A NUL follows the data, which the caller frees. */
rr_status rr_read_file(const char *path, uint64_t limit, void **data, size_t *size);
/* Creates or replaces a file. */
rr_status rr_write_file(const char *path, const void *data, size_t size);

/* For files that are written piece by piece. `path` only serves the messages. */
rr_status rr_create_file(const char *path, int *file);
rr_status rr_write_at(int file, const char *path, const void *data, size_t size, uint64_t offset);

#endif
