/* Anonymous host memory, straight from the kernel. */
#ifndef RR_PAGES_H
#define RR_PAGES_H

#include "base/basics.h"
#include "base/status.h"

#include <unistd.h>

#define RR_PAGE_SIZE ((uint64_t)getpagesize())
#define RR_HUGE_PAGE_SIZE (2 * RR_MIB)

/* Allocates zeroed memory that is aligned to a huge page, and made of huge pages if the kernel
 * agrees. */
rr_status rr_pages_allocate(uint64_t size, void **pages);
/* Maps pages exactly at `address`. Fails with RR_ERR_TAKEN if something is there, and with
 * RR_ERR_NO_MEMORY if the process may map no more. Unless `is_usable`, the pages cannot be read or
 * written, and only keep the addresses from others. */
rr_status rr_pages_claim(rr_address address, uint64_t size, bool is_usable);
/* Has the kernel provide these bytes' pages now, if it can. Their contents stay. */
void rr_pages_populate(void *start, uint64_t size);
void rr_pages_free(void *pages, uint64_t size);
/* Has the kernel forget the CPUs on which the process's threads have gone to sleep. Until then it
 * visits each whenever a page is replaced: with 15, a copy on write takes a tenth longer.
 * `scratch` is a huge page from rr_pages_allocate, which serves for nothing else. */
void rr_pages_shed_idle_cpus(void *scratch);
/* Whether all these bytes are mapped in the process, whoever mapped them. */
bool rr_pages_are_mapped(rr_address address, uint64_t size);
/* Whether the process can read the page, or else the system will not say. */
bool rr_page_is_readable(rr_address page);

#endif
