/* Alters a launch on its way to the runtime, to make ones that this compiler cannot. */
// FLAGS: -Wl,--wrap=__tgt_target_kernel
#include "kernel_arguments.h"
#include "program.h"

static uint32_t version, rows, dynamic_memory;

target_kernel __real___tgt_target_kernel;

/* The compiler's kernel takes (environment, cells, spare). Here it is given a number, the cells and
 * the environment, as version 4 would lay out a kernel of two arguments. */
static void move_environment_last(kernel_arguments *arguments) {
  static uintptr_t bases[3] = {UINTPTR_MAX}, begins[3] = {UINTPTR_MAX};
  static int64_t sizes[3] = {8, 0, 8};
  static int64_t types[3] = {MAP_TARGET_PARAMETER | MAP_LITERAL, 0,
                             MAP_TARGET_PARAMETER | MAP_LITERAL};
  bases[1] = arguments->bases[0];
  begins[1] = arguments->begins[0];
  sizes[1] = arguments->sizes[0];
  types[1] = arguments->types[0];
  *arguments = (kernel_arguments){4, 3, bases, begins, sizes, types, .teams = {1}};
}

int __wrap___tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                               void *region, kernel_arguments *arguments) {
  if (version == 4)
    move_environment_last(arguments);
  else if (version)
    arguments->version = version;
  arguments->teams[1] = rows;
  arguments->dynamic_memory = dynamic_memory;
  return __real___tgt_target_kernel(location, device, teams, threads, region, arguments);
}

static int count_teams(int teams) {
  int count = 0;
#pragma omp target teams num_teams(teams) map(tofrom : count)
  {
#pragma omp atomic
    count++;
  }
  return count;
}

static void future_version(void) {
  version = 99;
  EXPECT(count_teams(1) == 1);
  EXPECT(count_teams(1) == 1);
}

/* Needs the stand-in for LLVM 23's runtime. The section's base lies outside its allocation. */
static void version_4(void) {
  enum { FIRST = 900000 };
  static long storage[FIRST + 1];
  long *cells = storage, spare = 0;
  version = 4;
#pragma omp target map(tofrom : cells[FIRST : 1])
  {
    cells[FIRST] += 5;
    cells[FIRST] += spare;
  }
  EXPECT(storage[FIRST] == 4);
}

static void grid(void) {
  rows = 3;
  EXPECT(count_teams(2) == 6);
}

static void shared_bytes(void) {
  dynamic_memory = 2048;
  EXPECT(count_teams(1) == 1);
}

MAIN(CASE(future_version), CASE(version_4), CASE(grid), CASE(shared_bytes))
