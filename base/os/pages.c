#include "base/os/pages.h"

#include "base/fault.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
enum { POPULATE_WRITE = 23 }; /* Linux 5.14 has it; older headers do not */

rr_status rr_pages_allocate(uint64_t size, void **pages) {
  size = rr_round_up(size, RR_PAGE_SIZE);
  uint64_t padded = size + RR_HUGE_PAGE_SIZE;
  char *start = rr_fault("pages.allocate")
                    ? MAP_FAILED
                    : mmap(NULL, padded, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return RR_FAIL(RR_ERR_NO_MEMORY, "the host has no room for %s", rr_size_text(size).text);
  uint64_t lead = rr_round_up(rr_address_of(start), RR_HUGE_PAGE_SIZE) - rr_address_of(start);
  if (lead)
    munmap(start, lead);
  munmap(start + lead + size, padded - lead - size);
  *pages = start + lead;
  madvise(*pages, size, MADV_HUGEPAGE);
  return RR_OK;
}

rr_status rr_pages_claim(rr_address address, uint64_t size, bool is_usable) {
  void *got = mmap(rr_pointer(address), size, is_usable ? PROT_READ | PROT_WRITE : PROT_NONE,
                   ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (address && got == rr_pointer(address))
    return RR_OK;
  int error = got == MAP_FAILED ? errno : EEXIST;
  if (got != MAP_FAILED) /* old kernels and valgrind take the address as a hint */
    munmap(got, size);
  return RR_FAIL(error == ENOMEM ? RR_ERR_NO_MEMORY : RR_ERR_TAKEN,
                 "cannot have %s of addresses at %#lx: %s", rr_size_text(size).text, address,
                 error == EEXIST ? "they are in use" : strerror(error));
}

void rr_pages_populate(void *start, uint64_t size) {
  madvise(start, size, POPULATE_WRITE);
}

void rr_pages_free(void *pages, uint64_t size) {
  munmap(pages, size);
}

/* Only the freeing of a page table interrupts an idle CPU. The first time, that CPU lets go of the
 * process's tables, and the second time it is struck from the process's list. */
void rr_pages_shed_idle_cpus(void *scratch) {
  for (int freed = 0;; freed++) {
    if (mmap(scratch, RR_HUGE_PAGE_SIZE, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED ||
        freed == 2)
      return;
    madvise(scratch, RR_HUGE_PAGE_SIZE, MADV_NOHUGEPAGE); /* a huge page would need no table */
    (void)*(volatile char *)scratch;
  }
}

bool rr_pages_are_mapped(rr_address address, uint64_t size) {
  rr_address page = rr_round_down(address, RR_PAGE_SIZE);
  return msync(rr_pointer(page), address + size - page, MS_ASYNC) == 0;
}

bool rr_page_is_readable(rr_address page) {
  char byte;
  struct iovec to = {&byte, 1}, from = {rr_pointer(page), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}
