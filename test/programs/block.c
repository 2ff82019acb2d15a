/* A host kernel as LLVM 23 builds and launches it, with one pointer to its arguments. Needs the
 * stand-in for that runtime. */
// BACKENDS: host
#include "kernel_arguments.h"
#include "program.h"

#define KERNEL "__omp_offloading_0_0_block_l1"

#pragma omp begin declare target
void add_to_cell(uintptr_t *arguments) {
  /* The compiler exports none but its own kernels from an image. */
  __asm__(".globl " KERNEL "\n.set " KERNEL ", add_to_cell");
  *(long *)arguments[0] += (long)arguments[1];
}
#pragma omp end declare target

static char region;

/* The compiler puts such an entry in this section for each kernel of its own. */
#if __clang_major__ == 19
__attribute__((used, section("omp_offloading_entries"), aligned(1))) static const struct {
  const void *address, *name;
  uint64_t size, flags;
} entry = {.address = &region, .name = KERNEL};
#else
__attribute__((used, section("llvm_offload_entries"), aligned(8))) static const struct {
  uint64_t zero;
  uint16_t version, kind;
  uint32_t flags;
  const void *address, *name;
  uint64_t size, data, auxiliary;
} entry = {.version = 1, .kind = 1, .address = &region, .name = KERNEL};
#endif

target_kernel __tgt_target_kernel;

static void version_4(void) {
  enum { LITERAL = MAP_TARGET_PARAMETER | MAP_LITERAL };
  long value = 40, *cell = device_allocate(sizeof value);
  upload(cell, &value, sizeof value);
  uintptr_t words[] = {(uintptr_t)cell, 2, 0};
  int64_t sizes[] = {8, 8, 8}, types[] = {LITERAL, LITERAL, LITERAL};
  kernel_arguments arguments = {4, 3, words, words, sizes, types, .teams = {1}};
  EXPECT(__tgt_target_kernel(NULL, -1, -1, 0, &region, &arguments) == 0);
#pragma omp target is_device_ptr(cell) map(from : value)
  value = *cell;
  EXPECT(value == 42);
}

MAIN(CASE(version_4))
