/* Preloaded, takes a page at the arena's default address before anything else can. */
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((constructor)) static void squat(void) {
  if (mmap((void *)0x200084000000, 4096, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
    abort();
}
