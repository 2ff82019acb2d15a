/* Is linked with the library, and suspends and resumes its device memory. */
// FLAGS: -lomptarget-rr
#include "program.h"

#include <omp-rr.h>

enum { NODES = 5, CELLS = 100000 };

typedef struct node {
  struct node *next;
  long cells[CELLS];
} node;

static node *make_list(void) {
  static node next;
  for (long value = 1; value <= NODES; value++) {
    node *head = device_allocate(sizeof next);
    next.cells[CELLS - 1] = value;
    upload(head, &next, sizeof next);
    next.next = head;
  }
  return next.next;
}

static void walk(node *head) {
  long sum = 0;
#pragma omp target is_device_ptr(head) map(tofrom : sum)
  for (node *at = head; at; at = at->next)
    sum += at->cells[CELLS - 1];
  EXPECT(sum == NODES * (NODES + 1) / 2);
}

static void plain(void) {
  walk(make_list());
}

static void suspends(void) {
  node *head = make_list();
  for (int round = 0; round < 2; round++) {
    EXPECT(omp_rr_suspend() == OMP_RR_SUCCESS);
    EXPECT(omp_rr_resume() == OMP_RR_SUCCESS);
    walk(head);
  }
}

static void unavailable(void) {
  node *head = make_list();
  EXPECT(omp_rr_suspend() == OMP_RR_UNAVAILABLE);
  walk(head);
}

/* Says how each call went, and tries a resume that fails once more. */
static void retries(void) {
  node *head = make_list();
  int suspended = omp_rr_suspend();
  printf("suspend %d\n", suspended);
  if (suspended == OMP_RR_SUCCESS && omp_rr_resume() != OMP_RR_SUCCESS) {
    puts("resume failed");
    EXPECT(omp_rr_resume() == OMP_RR_SUCCESS);
  }
  walk(head);
}

MAIN(CASE(plain), CASE(suspends), CASE(unavailable), CASE(retries))
