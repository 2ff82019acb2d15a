/* The chunk store against a model: a list of what was put in. */
#include "recording/store/pack.h"
#include "recording/store/ref_cache.h"
#include "test/unit/check.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNKS = 240, THREADS = 4 };

typedef enum texture { ZEROS, NOISE, DOUBLES, PLAIN, LAST_BYTE_ONLY, TEXTURES } texture;

static uint8_t model[CHUNKS][RR_CHUNK_SIZE];
static rr_piece pieces[CHUNKS];
static rr_ref refs[CHUNKS];
static rr_store_writer *writer;
static rr_store_reader *reader;

static void make_chunk(size_t index, texture kind, uint32_t size) {
  uint8_t *data = model[index];
  memset(data, 0, size);
  if (kind == NOISE)
    random_fill(data, size);
  for (uint32_t i = 0; kind == DOUBLES && i + sizeof(double) <= size; i += sizeof(double)) {
    double value = (double)(random_word() >> 11) * 0x1p-53;
    memcpy(data + i, &value, sizeof value);
  }
  for (uint32_t i = 0; kind == PLAIN && i < size; i += 4)
    data[i] = (uint8_t)(index + i / 64);
  if (kind == LAST_BYTE_ONLY)
    data[size - 1] = 1;
  pieces[index] = (rr_piece){data, size, &refs[index]};
}

static void make_random_chunks(void) {
  for (size_t i = 0; i < CHUNKS; i++)
    make_chunk(i, random_below(TEXTURES), i % 3 ? 1 + random_below(2000) : RR_CHUNK_SIZE);
}

static void open_store(rr_store_options options) {
  CHECK_OK(rr_store_create(temporary_directory(), &options, &writer));
  CHECK_OK(rr_store_open(rr_store_directory(writer), rr_store_name(writer), &reader));
}

static void close_store(void) {
  rr_store_release(reader);
  rr_store_close(writer);
}

static const char *pack_path(unsigned lane) {
  char name[64];
  snprintf(name, sizeof name, "store/%s.%u.pack", rr_store_name(writer), lane);
  return path_in(rr_store_directory(writer), name);
}

static uint64_t size_on_disk(void) {
  uint64_t total = 0;
  struct stat info;
  for (unsigned lane = 0; lane < RR_MAX_LANES; lane++)
    total += stat(pack_path(lane), &info) == 0 ? (uint64_t)info.st_size : 0;
  return total;
}

static void check_chunks(size_t count) {
  uint8_t data[RR_CHUNK_SIZE];
  for (size_t i = 0; i < count; i++) {
    CHECK_EQUAL(refs[i].size, pieces[i].size);
    CHECK_OK(rr_store_read(reader, &refs[i], data));
    CHECK(memcmp(data, pieces[i].data, pieces[i].size) == 0);
  }
}

static void hashes_are_xxh3(void) {
  /* The values that xxHash's own test suite gives for no input. */
  CHECK_EQUAL(rr_hash_bytes("", 0).high, 0x99aa06d3014798d8);
  CHECK_EQUAL(rr_hash_bytes("", 0).low, 0x6001c324468d497f);
  CHECK_EQUAL(rr_hash_bytes_64("", 0), 0x2d06800538d394c2);
  /* For long inputs the low half is the 64-bit hash, which ties the AVX2 code to the plain one. */
  make_chunk(0, NOISE, RR_CHUNK_SIZE);
  for (size_t size = 241; size < RR_CHUNK_SIZE; size += 997)
    CHECK_EQUAL(rr_hash_bytes(model[0] + 1, size).low, rr_hash_bytes_64(model[0] + 1, size));
}

static void whatever_goes_in_comes_out(void) {
  for (int favour_size = 0; favour_size < 2; favour_size++) {
    open_store((rr_store_options){.favour_size = favour_size});
    make_random_chunks();
    for (size_t done = 0; done < CHUNKS;) {
      size_t count = rr_min(random_below(90), CHUNKS - done);
      CHECK_OK(random_below(2)
                   ? rr_store_append(writer, random_below(RR_MAX_LANES), pieces + done, count)
                   : rr_store_put_pieces(writer, pieces + done, count));
      done += count;
      check_chunks(done); /* nothing waits in a buffer */
    }
    CHECK_EQUAL(rr_store_size(writer), size_on_disk());
    close_store();
  }
}

static void one_call_takes_more_pieces_than_one_write(void) {
  enum { MANY = 3000 };
  static rr_piece many[MANY];
  static rr_ref results[MANY];
  open_store((rr_store_options){0});
  memset(model[0], 1, RR_CHUNK_SIZE);
  for (size_t i = 0; i < MANY; i++) {
    memcpy(model[0] + 16 * i, &i, 4);
    many[i] = (rr_piece){model[0] + 16 * i, 5, &results[i]};
  }
  CHECK_OK(rr_store_append(writer, 1, many, MANY));
  for (size_t i = 0; i < MANY; i++) {
    CHECK_OK(rr_store_read(reader, &results[i], model[1]));
    CHECK(memcmp(model[1], many[i].data, 5) == 0);
  }
  close_store();
}

static void *append_and_read(void *argument) {
  size_t lane = rr_address_of(argument), share = CHUNKS / THREADS;
  uint8_t data[RR_CHUNK_SIZE];
  for (size_t i = lane * share; i < (lane + 1) * share; i += 4) {
    CHECK_OK(rr_store_append(writer, lane, pieces + i, 4));
    CHECK_OK(rr_store_read(reader, &refs[i], data));
  }
  return NULL;
}

static rr_status append_under_file_limit(const rr_piece *piece, uint64_t limit) {
  struct rlimit old;
  CHECK(getrlimit(RLIMIT_FSIZE, &old) == 0);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, old.rlim_max}) == 0);
  rr_status status = rr_store_append(writer, 0, piece, 1);
  CHECK(setrlimit(RLIMIT_FSIZE, &old) == 0);
  return status;
}

enum { SHORT_SIZE = 100 };

static void make_short_then_whole_chunks(void) {
  for (size_t i = 0; i < CHUNKS; i++)
    make_chunk(i, NOISE, i ? RR_CHUNK_SIZE : SHORT_SIZE);
}

/* Appends a short chunk and `count` whole ones. Whether those are aligned in the pack. */
static bool append_after_short_chunk(size_t count) {
  CHECK_OK(rr_store_append(writer, 0, pieces, 1));
  CHECK_OK(rr_store_append(writer, 0, pieces + 1, count));
  check_chunks(1 + count);
  CHECK_EQUAL(rr_store_size(writer), size_on_disk());
  return refs[1].location % RR_CHUNK_SIZE == 0;
}

static void whole_chunks_are_aligned_where_that_wastes_little(void) {
  enum { ROUNDS = 300 };
  open_store((rr_store_options){0});
  make_short_then_whole_chunks();
  CHECK(!append_after_short_chunk(CHUNKS - 1)); /* the hole would be most of the pack */
  CHECK(append_after_short_chunk(CHUNKS - 1));
  uint64_t data = 2 * (SHORT_SIZE + (CHUNKS - 1) * RR_CHUNK_SIZE);
  for (size_t i = 0; i < ROUNDS; i++, data += SHORT_SIZE + RR_CHUNK_SIZE)
    append_after_short_chunk(1);
  CHECK(size_on_disk() - data <= size_on_disk() / 128);
  close_store();
}

static void a_failed_write_leaves_no_hole(void) {
  open_store((rr_store_options){0});
  make_short_then_whole_chunks();
  append_after_short_chunk(CHUNKS - 1);
  uint64_t size = size_on_disk();
  CHECK_FAILS(append_under_file_limit(&pieces[1], size + RR_CHUNK_SIZE), RR_ERR_IO, "ulimit -f");
  CHECK_EQUAL(size_on_disk(), size);
  CHECK_EQUAL(rr_store_size(writer), size);
  CHECK(append_after_short_chunk(1));
  close_store();
}

static void lanes_work_at_the_same_time(void) {
  open_store((rr_store_options){0});
  make_random_chunks();
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    CHECK(pthread_create(&threads[i], NULL, append_and_read, rr_pointer(i)) == 0);
  for (size_t i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  check_chunks(CHUNKS);
  CHECK_EQUAL(rr_store_size(writer), size_on_disk());
  CHECK(access(pack_path(THREADS), F_OK) != 0);
  close_store();
}

static void zeros_and_repeats_take_no_room(void) {
  open_store((rr_store_options){0});
  make_chunk(0, NOISE, 5000);
  for (size_t i = 1; i < 100; i++)
    pieces[i] = (rr_piece){model[0], 5000, &refs[i]};
  make_chunk(100, ZEROS, RR_CHUNK_SIZE);
  CHECK_OK(rr_store_put_pieces(writer, pieces, 101));
  CHECK_OK(rr_store_append(writer, 3, &pieces[100], 1));
  CHECK_EQUAL(size_on_disk(), 5000);
  check_chunks(101);
  close_store();
}

static void only_real_savings_are_kept(void) {
  open_store((rr_store_options){0});
  make_chunk(0, PLAIN, RR_CHUNK_SIZE);
  make_chunk(1, DOUBLES, RR_CHUNK_SIZE);
  make_chunk(2, NOISE, RR_CHUNK_SIZE);
  CHECK_OK(rr_store_append(writer, 0, pieces, 3));
  CHECK(refs[0].stored_size < RR_CHUNK_SIZE / 4);
  CHECK_EQUAL(refs[1].stored_size, RR_CHUNK_SIZE);
  CHECK_EQUAL(refs[2].stored_size, RR_CHUNK_SIZE);
  close_store();
  open_store((rr_store_options){.favour_size = true});
  CHECK_OK(rr_store_append(writer, 0, pieces, 3));
  CHECK(refs[1].stored_size < RR_CHUNK_SIZE);
  CHECK_EQUAL(refs[2].stored_size, RR_CHUNK_SIZE);
  close_store();
}

static void the_cache_is_bounded_and_keeps_what_is_used(void) {
  rr_ref_cache cache = {0};
  rr_ref used = {{1, 1}, 7, 1, 1}, unused = {{2, 2}, 8, 1, 1};
  rr_ref_cache_add(&cache, &used);
  rr_ref_cache_add(&cache, &unused);
  for (size_t i = 0; i < 3 * RR_REF_CACHE_GENERATION; i++) {
    rr_ref_cache_add(&cache, &(rr_ref){{random_word(), i}, i, 1, 1});
    rr_ref asked = {.hash = used.hash, .size = 1};
    if (i % 50000 == 0)
      CHECK(rr_ref_cache_find(&cache, &asked) && asked.location == 7);
  }
  CHECK(!rr_ref_cache_find(&cache, &unused));
  CHECK((cache.young.capacity + cache.old.capacity) * sizeof(rr_ref) <= 16 * RR_MIB);
  rr_ref_cache_clear(&cache);
}

static void the_budget_is_never_passed(void) {
  open_store((rr_store_options){.budget = 10000});
  for (size_t i = 0; i < 3; i++)
    make_chunk(i, NOISE, 4000);
  CHECK_FAILS(rr_store_append(writer, 0, pieces, 3), RR_ERR_IO, "--max-size");
  CHECK_FAILS(rr_store_put_pieces(writer, pieces, 3), RR_ERR_IO, "budget");
  CHECK_EQUAL(size_on_disk(), 0);
  CHECK_OK(rr_store_put_pieces(writer, pieces, 2));
  check_chunks(2); /* the failed put was not remembered as stored */
  CHECK_OK(rr_store_charge(writer, 2000));
  CHECK_FAILS(rr_store_charge(writer, 1), RR_ERR_IO, "budget");
  CHECK_OK(rr_store_charge(writer, -2000));
  CHECK_EQUAL(rr_store_size(writer), 8000);
  close_store();
}

static void the_file_size_limit_is_an_error_and_no_signal(void) {
  open_store((rr_store_options){0});
  make_chunk(0, NOISE, 4096);
  make_chunk(1, NOISE, 1);
  CHECK_OK(append_under_file_limit(&pieces[0], 4096));
  CHECK_FAILS(append_under_file_limit(&pieces[1], 4096), RR_ERR_IO, "ulimit -f");
  CHECK_EQUAL(rr_store_size(writer), 4096);
  check_chunks(1);
  close_store();
}

static void the_programs_descriptors_are_left_alone(void) {
  int saved = dup(STDOUT_FILENO), lowest_free = dup(STDOUT_FILENO);
  CHECK(saved >= 0 && lowest_free >= 0);
  CHECK(close(lowest_free) == 0 && close(STDOUT_FILENO) == 0);
  CHECK_OK(rr_store_create(temporary_directory(), NULL, &writer));
  CHECK(fcntl(STDOUT_FILENO, F_GETFD) < 0);
  CHECK(dup2(saved, STDOUT_FILENO) >= 0 && close(lowest_free) == 0); /* that was the pack */
  int own = open(path_in(temporary_directory(), "own"), O_WRONLY | O_CREAT, 0600);
  CHECK(own >= 0 && own == lowest_free);
  CHECK_FAILS(rr_store_put(writer, "data", 4, refs), RR_ERR_IO, "the program closed");
  rr_store_close(writer);
  CHECK(lseek(own, 0, SEEK_END) == 0 && close(own) == 0 && close(saved) == 0);
}

static void damage_is_found_or_harmless(void) {
  open_store((rr_store_options){0});
  make_chunk(0, PLAIN, 4096);
  make_chunk(1, NOISE, 300);
  CHECK_OK(rr_store_append(writer, 0, pieces, 2));
  CHECK(refs[0].stored_size < refs[0].size);
  int file = open(pack_path(0), O_RDWR);
  CHECK(file >= 0);
  for (off_t offset = 0; offset < (off_t)rr_store_size(writer); offset++) {
    size_t index = offset >= refs[0].stored_size;
    uint8_t byte, flipped;
    CHECK(pread(file, &byte, 1, offset) == 1);
    flipped = byte ^ 1 << random_below(8);
    CHECK(pwrite(file, &flipped, 1, offset) == 1);
    rr_status status = rr_store_read(reader, &refs[index], model[2]);
    if (status == RR_OK && index == 0) /* a frame has bits that do not matter */
      CHECK(memcmp(model[2], model[0], 4096) == 0);
    else
      CHECK_FAILS(status, RR_ERR_DAMAGED, ".0.pack is damaged");
    CHECK(pwrite(file, &byte, 1, offset) == 1);
  }
  CHECK(ftruncate(file, (off_t)rr_store_size(writer) - 1) == 0);
  CHECK_FAILS(rr_store_read(reader, &refs[1], model[2]), RR_ERR_DAMAGED, ".0.pack is truncated");
  close(file);
  close_store();
}

static void impossible_references_are_refused(void) {
  open_store((rr_store_options){0});
  const rr_ref bad[] = {
      {.size = 0},
      {.size = RR_CHUNK_SIZE + 1},
      {.size = 8, .stored_size = 9},
      {.size = 8, .hash = {1, 0}},
      {.size = 8, .stored_size = 8, .location = (uint64_t)RR_MAX_LANES << RR_LANE_SHIFT},
  };
  for (size_t i = 0; i < RR_COUNT_OF(bad); i++)
    CHECK_FAILS(rr_store_read(reader, &bad[i], model[0]), RR_ERR_DAMAGED, "reference");
  close_store();
}

static void a_reader_stays_in_its_directory(void) {
  open_store((rr_store_options){0});
  make_chunk(0, NOISE, 100);
  CHECK_OK(rr_store_append(writer, 1, pieces, 1));
  const char *outside = path_in(temporary_directory(), "pack");
  CHECK(rename(pack_path(1), outside) == 0);
  CHECK_FAILS(rr_store_read(reader, refs, model[1]), RR_ERR_DAMAGED, ".1.pack is missing");
  CHECK(symlink(outside, pack_path(1)) == 0);
  CHECK_FAILS(rr_store_read(reader, refs, model[1]), RR_ERR_DAMAGED, "symbolic link");
  CHECK(unlink(pack_path(1)) == 0 && mkfifo(pack_path(1), 0600) == 0);
  CHECK_FAILS(rr_store_read(reader, refs, model[1]), RR_ERR_DAMAGED, "not a regular file");

  rr_store_reader *other;
  const char *names[] = {"", "..", "../store/a", "/a", "a/b"}, *linked = temporary_directory();
  for (size_t i = 0; i < RR_COUNT_OF(names); i++)
    CHECK_FAILS(rr_store_open(rr_store_directory(writer), names[i], &other), RR_ERR_DAMAGED,
                "not the name of a store");
  CHECK(symlink(path_in(rr_store_directory(writer), "store"), path_in(linked, "store")) == 0);
  CHECK_FAILS(rr_store_open(linked, rr_store_name(writer), &other), RR_ERR_DAMAGED, "link");
  close_store();
}

static void removing_a_store_spares_its_neighbour(void) {
  open_store((rr_store_options){0});
  rr_store_writer *neighbour;
  CHECK_OK(rr_store_create(rr_store_directory(writer), NULL, &neighbour));
  make_chunk(0, NOISE, 100);
  make_chunk(1, NOISE, 100);
  CHECK_OK(rr_store_append(writer, 5, &pieces[0], 1));
  CHECK_OK(rr_store_append(neighbour, 5, &pieces[1], 1));
  CHECK_OK(rr_store_remove(rr_store_directory(writer), rr_store_name(neighbour)));
  check_chunks(1);
  CHECK_OK(rr_store_remove(rr_store_directory(writer), rr_store_name(writer)));
  CHECK(rmdir(path_in(rr_store_directory(writer), "store")) == 0);
  rr_store_close(neighbour);
  close_store();
}

int main(void) {
  RUN(hashes_are_xxh3);
  RUN(whatever_goes_in_comes_out);
  RUN(one_call_takes_more_pieces_than_one_write);
  RUN(whole_chunks_are_aligned_where_that_wastes_little);
  RUN(a_failed_write_leaves_no_hole);
  RUN(lanes_work_at_the_same_time);
  RUN(zeros_and_repeats_take_no_room);
  RUN(only_real_savings_are_kept);
  RUN(the_cache_is_bounded_and_keeps_what_is_used);
  RUN(the_budget_is_never_passed);
  RUN(the_file_size_limit_is_an_error_and_no_signal);
  RUN(the_programs_descriptors_are_left_alone);
  RUN(damage_is_found_or_harmless);
  RUN(impossible_references_are_refused);
  RUN(a_reader_stays_in_its_directory);
  RUN(removing_a_store_spares_its_neighbour);
}
