#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "recording/store/compressor.h"
#include "recording/store/pack.h"
#include "recording/store/ref_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
  PUT_BATCH = 64,
  /* Compressing this little costs no more than the system calls around it. Rationing it would make
   * a small launch's size depend on how many came before. */
  SMALL_APPEND = 16 * 1024,
  SHARE_OF_HOLES = 128, /* at most one part in so many of a pack */
};

typedef struct pack_lane {
  char *path; /* NULL until the pack exists */
  int file;
  struct stat identity; /* of the pack when it was created */
  uint64_t size, holes;
  rr_compressor compressor;
  RR_ARRAY(struct iovec) parts; /* of the write being prepared */
  RR_ARRAY(char) frames;        /* its compressed chunks */
} pack_lane;

struct rr_store_writer {
  char *directory;
  char name[24];
  rr_store_options options;
  _Atomic int64_t
      until_next_look; /* bytes that may be written before the free space is read again */
  _Atomic uint64_t size;
  rr_ref_cache stored;
  pack_lane lanes[RR_MAX_LANES];
};

static rr_status create_pack(rr_store_writer *writer, unsigned index) {
  pack_lane *lane = &writer->lanes[index];
  char *path = rr_pack_path(writer->directory, writer->name, index);
  rr_status status = path ? rr_create_file(path, &lane->file) : RR_ERR_NO_MEMORY;
  if (status != RR_OK) {
    free(path);
    return status;
  }
  lane->path = path;
  fstat(lane->file, &lane->identity);
  return RR_OK;
}

/* A program may close every descriptor, and then get the same number for a file of its own. */
static bool still_owns_file(const pack_lane *lane) {
  struct stat now;
  return fstat(lane->file, &now) == 0 && now.st_dev == lane->identity.st_dev &&
         now.st_ino == lane->identity.st_ino;
}

/* 80 bits of a hash over randomness, the time and the process. */
static void choose_name(rr_store_writer *writer) {
  uint64_t seed[5] = {rr_now(), (uint64_t)getpid(), rr_address_of(writer)};
  if (getrandom(&seed[3], 2 * sizeof *seed, GRND_NONBLOCK) < 0)
    seed[3] = (uint64_t)time(NULL);
  rr_hash hash = rr_hash_bytes(seed, sizeof seed);
  snprintf(writer->name, sizeof writer->name, "%016" PRIx64 "%04x", hash.low, (uint16_t)hash.high);
}

static rr_status prepare_directory(rr_store_writer *writer, const char *directory) {
  RR_TRY(rr_make_directory(directory));
  /* The program may change its own directory. A buffer, since a sanitizer that was loaded late
   * calls the C library's oldest realpath, which allocates none. */
  char absolute[PATH_MAX];
  if (!realpath(directory, absolute))
    return RR_FAIL(RR_ERR_IO, "cannot use the directory %s: %s", directory, strerror(errno));
  RR_TRY(rr_copy_text(&writer->directory, absolute));
  char *path = rr_format("%s/" RR_STORE_FOLDER, writer->directory);
  rr_status status = path ? rr_make_directory(path) : RR_ERR_NO_MEMORY;
  free(path);
  RR_TRY(status);
  int folder; /* write only where a reader will agree to look */
  RR_TRY(rr_open_store_folder(writer->directory, &folder));
  close(folder);
  choose_name(writer);
  return create_pack(writer, 0); /* so that an unwritable directory is found now */
}

rr_status rr_store_create(const char *directory, const rr_store_options *options,
                          rr_store_writer **writer) {
  rr_store_writer *created = calloc(1, sizeof *created);
  if (!created)
    return RR_OUT_OF_MEMORY();
  if (options)
    created->options = *options;
  rr_status status = prepare_directory(created, directory);
  if (status == RR_OK)
    *writer = created;
  else
    rr_store_close(created);
  return status;
}

void rr_store_close(rr_store_writer *writer) {
  if (!writer)
    return;
  for (pack_lane *lane = writer->lanes; lane < writer->lanes + RR_MAX_LANES; lane++) {
    if (lane->path && still_owns_file(lane))
      close(lane->file);
    free(lane->path);
    rr_compressor_clear(&lane->compressor);
    RR_CLEAR(&lane->parts);
    RR_CLEAR(&lane->frames);
  }
  rr_ref_cache_clear(&writer->stored);
  free(writer->directory);
  free(writer);
}

const char *rr_store_name(const rr_store_writer *writer) {
  return writer->name;
}

const char *rr_store_directory(const rr_store_writer *writer) {
  return writer->directory;
}

uint64_t rr_store_size(const rr_store_writer *writer) {
  return writer->size;
}

bool rr_free_space(const char *directory, uint64_t *bytes) {
  struct statvfs disk;
  if (statvfs(directory, &disk) != 0 || disk.f_blocks == 0)
    return false;
  *bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
  return true;
}

/* The program and other ranks write too, so the disk is asked again after a small part of the room.
 */
static rr_status keep_reserve(rr_store_writer *writer, uint64_t bytes) {
  uint64_t reserve = writer->options.reserve, available;
  if (!reserve || atomic_fetch_sub(&writer->until_next_look, (int64_t)bytes) >= (int64_t)bytes ||
      !rr_free_space(writer->directory, &available))
    return RR_OK;
  if (available < reserve + bytes)
    return RR_FAIL(RR_ERR_IO,
                   "the disk's last %s are left to the program; set --max-size "
                   "(LIBOMPTARGET_RECORD_MAX_SIZE) to use them, or record less",
                   rr_size_text(reserve).text);
  writer->until_next_look = (int64_t)rr_min((available - reserve - bytes) / 16, 256 * RR_MIB);
  return RR_OK;
}

rr_status rr_store_charge(rr_store_writer *writer, int64_t bytes) {
  if (bytes > 0)
    RR_TRY(keep_reserve(writer, (uint64_t)bytes));
  uint64_t budget = writer->options.budget, size = writer->size, charged;
  do {
    charged = bytes < 0 ? size - rr_min(size, -(uint64_t)bytes) : size + (uint64_t)bytes;
    if (budget && bytes > 0 && charged > budget)
      return RR_FAIL(RR_ERR_IO,
                     "the disk budget is spent: %s more do not fit in %s; raise --max-size "
                     "(LIBOMPTARGET_RECORD_MAX_SIZE) or record less",
                     rr_size_text((uint64_t)bytes).text, rr_size_text(budget).text);
  } while (!atomic_compare_exchange_weak(&writer->size, &size, charged));
  return RR_OK;
}

/* Sets the reference's size and hash. False for zeros, whose reference is then complete. */
static bool identify(const rr_piece *piece) {
  *piece->ref = rr_zero_ref(piece->size);
  if (rr_is_zero(piece->data, piece->size))
    return false;
  piece->ref->hash = rr_hash_bytes(piece->data, piece->size);
  piece->ref->stored_size = piece->size;
  return true;
}

/* Adds the piece to the lane's next write, compressed if that pays. */
static void stage(pack_lane *lane, rr_effort effort, const rr_piece *piece, uint64_t total) {
  struct iovec part = {(void *)piece->data, piece->size};
  /* Room for the whole call is taken at once, so that earlier frames never move. */
  if (rr_worth_compressing(&lane->compressor, effort, piece->data, piece->size) &&
      RR_RESERVE(&lane->frames, total) == RR_OK) {
    char *frame = lane->frames.items + lane->frames.count;
    uint32_t length = rr_compress(&lane->compressor, effort, piece->data, piece->size, frame);
    if (length)
      part = (struct iovec){frame, length};
    lane->frames.count += length;
  }
  piece->ref->stored_size = (uint32_t)part.iov_len;
  struct iovec *next = lane->parts.items + lane->parts.count;
  if (lane->parts.count && (char *)next[-1].iov_base + next[-1].iov_len == part.iov_base) {
    next[-1].iov_len += part.iov_len;
  } else {
    *next = part;
    lane->parts.count++;
  }
}

/* Linux caches a write in few, large pages only if it is aligned, so one short chunk would slow
 * all that follow it. Gives the bytes to skip before a write of whole chunks. */
static uint64_t hole_before(const pack_lane *lane, uint64_t bytes) {
  uint64_t hole = rr_round_up(lane->size, RR_CHUNK_SIZE) - lane->size;
  return bytes % RR_CHUNK_SIZE == 0 && lane->holes + hole <= lane->size / SHARE_OF_HOLES ? hole : 0;
}

static rr_status write_staged(rr_store_writer *writer, unsigned index, uint64_t hole,
                              uint64_t bytes) {
  pack_lane *lane = &writer->lanes[index];
  if (lane->path && !still_owns_file(lane))
    return RR_FAIL(RR_ERR_IO, "cannot write %s: the program closed our file descriptor",
                   lane->path);
  RR_TRY(rr_store_charge(writer, (int64_t)(hole + bytes)));
  rr_status status = lane->path ? RR_OK : create_pack(writer, index);
  uint64_t start = rr_now();
  if (status == RR_OK)
    status = rr_write_parts_at(lane->file, lane->path, lane->parts.items, lane->parts.count,
                               lane->size + hole);
  if (status == RR_OK) {
    rr_compressor_note_write(&lane->compressor, bytes, rr_now() - start);
    lane->size += hole + bytes;
    lane->holes += hole;
  } else if (!lane->path || ftruncate(lane->file, (off_t)lane->size) == 0) {
    /* On a full disk, the program may need the room that half a write took. */
    (void)rr_store_charge(writer, -(int64_t)(hole + bytes));
  }
  return status;
}

/* The pieces have been through identify(). */
static rr_status append_identified(rr_store_writer *writer, unsigned index, const rr_piece *pieces,
                                   size_t count) {
  pack_lane *lane = &writer->lanes[index];
  RR_TRY(RR_RESERVE(&lane->parts, count));
  lane->parts.count = lane->frames.count = 0;
  uint64_t total = 0, bytes = 0;
  for (size_t i = 0; i < count; i++)
    total += pieces[i].ref->stored_size;
  rr_effort effort = total <= SMALL_APPEND ? RR_EFFORT_QUICK : RR_EFFORT_RATIONED;
  if (writer->options.favour_size)
    effort = RR_EFFORT_FULL;
  for (const rr_piece *piece = pieces; piece < pieces + count; piece++) {
    if (!piece->ref->stored_size)
      continue;
    stage(lane, effort, piece, total);
    bytes += piece->ref->stored_size;
  }
  uint64_t hole = hole_before(lane, bytes), offset = lane->size + hole;
  for (const rr_piece *piece = pieces; piece < pieces + count; piece++) {
    if (piece->ref->stored_size)
      piece->ref->location = (uint64_t)index << RR_LANE_SHIFT | offset;
    offset += piece->ref->stored_size;
  }
  return bytes ? write_staged(writer, index, hole, bytes) : RR_OK;
}

static rr_status check_sizes(const rr_piece *pieces, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (pieces[i].size == 0 || pieces[i].size > RR_CHUNK_SIZE)
      return RR_FAIL(RR_ERR_INVALID, "a chunk cannot have %" PRIu32 " bytes", pieces[i].size);
  return RR_OK;
}

rr_status rr_store_append(rr_store_writer *writer, unsigned lane, const rr_piece *pieces,
                          size_t count) {
  if (lane >= RR_MAX_LANES)
    return RR_FAIL(RR_ERR_INVALID, "a store has no lane %u", lane);
  RR_TRY(check_sizes(pieces, count));
  for (size_t i = 0; i < count; i++)
    identify(&pieces[i]);
  return count ? append_identified(writer, lane, pieces, count) : RR_OK;
}

/* Takes at most PUT_BATCH pieces. */
static rr_status put_batch(rr_store_writer *writer, const rr_piece *pieces, size_t count) {
  rr_piece fresh[PUT_BATCH];
  const rr_ref *twins[PUT_BATCH] = {0}; /* the fresh piece that has the same content */
  size_t fresh_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!identify(&pieces[i]) || rr_ref_cache_find(&writer->stored, pieces[i].ref))
      continue;
    for (size_t j = 0; j < fresh_count && !twins[i]; j++)
      if (rr_same_content(fresh[j].ref, pieces[i].ref))
        twins[i] = fresh[j].ref;
    if (!twins[i])
      fresh[fresh_count++] = pieces[i];
  }
  if (fresh_count)
    RR_TRY(append_identified(writer, 0, fresh, fresh_count));
  for (size_t j = 0; j < fresh_count; j++)
    rr_ref_cache_add(&writer->stored, fresh[j].ref);
  for (size_t i = 0; i < count; i++)
    if (twins[i])
      *pieces[i].ref = *twins[i];
  return RR_OK;
}

rr_status rr_store_put_pieces(rr_store_writer *writer, const rr_piece *pieces, size_t count) {
  RR_TRY(check_sizes(pieces, count));
  for (size_t done = 0; done < count; done += PUT_BATCH)
    RR_TRY(put_batch(writer, pieces + done, rr_min(PUT_BATCH, count - done)));
  return RR_OK;
}

rr_status rr_store_put(rr_store_writer *writer, const void *data, uint32_t size, rr_ref *ref) {
  return rr_store_put_pieces(writer, &(rr_piece){data, size, ref}, 1);
}
