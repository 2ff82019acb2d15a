/* Device memory that the host cannot dereference: a protection key for each domain. */
#include "test/sim/twin_internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static int keys[TWIN_DOMAINS];
static bool has_keys;

static void allocate_keys(void) {
  has_keys = true;
  for (int domain = 0; domain < TWIN_DOMAINS && has_keys; domain++) {
    keys[domain] = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    has_keys = keys[domain] >= 0;
  }
}

bool twin_memory_is_guarded(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, allocate_keys);
  return has_keys;
}

void twin_open_domains(unsigned domains) {
  if (!twin_memory_is_guarded())
    return;
  for (int domain = 0; domain < TWIN_DOMAINS; domain++) {
    int rights = domains >> domain & 1 ? 0 : PKEY_DISABLE_ACCESS;
    if (pkey_get(keys[domain]) != rights)
      pkey_set(keys[domain], rights);
  }
}

void *twin_reserve(rr_address address, uint64_t size, uint64_t alignment) {
  if (address) {
    void *pages = mmap(rr_pointer(address), size, PROT_NONE, RESERVED | MAP_FIXED_NOREPLACE, -1, 0);
    if (pages != MAP_FAILED && pages != rr_pointer(address))
      munmap(pages, size);
    return pages == rr_pointer(address) ? pages : NULL;
  }
  size = rr_round_up(size, TWIN_PAGE);
  alignment = rr_max(alignment, TWIN_PAGE);
  char *padded = mmap(NULL, size + alignment, PROT_NONE, RESERVED, -1, 0);
  if (padded == MAP_FAILED)
    return NULL;
  uint64_t lead = rr_round_up(rr_address_of(padded), alignment) - rr_address_of(padded);
  if (lead)
    munmap(padded, lead);
  munmap(padded + lead + size, alignment - lead);
  return padded + lead;
}

bool twin_protect_as(void *pages, uint64_t size, int protection, int domain) {
  if (!twin_memory_is_guarded())
    return mprotect(pages, size, protection) == 0;
  return pkey_mprotect(pages, size, protection, keys[domain]) == 0;
}

bool twin_protect(void *pages, uint64_t size, int domain) {
  return twin_protect_as(pages, size, PROT_READ | PROT_WRITE, domain);
}

void twin_discard(void *pages, uint64_t size) {
  if (mmap(pages, size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) == MAP_FAILED)
    abort();
}
