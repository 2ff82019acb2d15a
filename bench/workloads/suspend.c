// Builds a list of 64 MiB nodes on the device, suspends, runs a command, resumes and walks the
// list. Usage: suspend GIB COMMAND
#include <omp-rr.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = (1 << 23) - 1 };

typedef struct node {
  struct node *next;
  unsigned long words[WORDS];
} node;

static unsigned long checksum(node *head) {
  unsigned long sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(head) reduction(+ : sum)
  for (long i = 0; i < WORDS; i++) {
    unsigned long weight = 2 * i + 1;
    for (const node *at = head; at; at = at->next, weight += 2)
      sum += weight * at->words[i];
  }
  return sum;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  node *head = NULL;
  for (long k = 0; k < atol(argv[1]) * 16; k++) {
    node *added = omp_target_alloc(sizeof *added, omp_get_default_device());
    if (!added)
      return 1;
#pragma omp target teams distribute parallel for is_device_ptr(added, head)
    for (long i = 0; i < WORDS; i++) {
      added->words[i] = (k * WORDS + i + 1) * 0x9e3779b97f4a7c15ul;
      if (i == 0)
        added->next = head;
    }
    head = added;
  }
  unsigned long expected = checksum(head);
  double start = omp_get_wtime();
  if (omp_rr_suspend() != OMP_RR_SUCCESS)
    return 1;
  double suspend = omp_get_wtime() - start;
  if (system(argv[2]) != 0)
    return 1;
  start = omp_get_wtime();
  if (omp_rr_resume() != OMP_RR_SUCCESS)
    return 1;
  double resume = omp_get_wtime() - start;
  printf("result %lx suspend_s %.6f resume_s %.6f\n", expected, suspend, resume);
  return !expected || checksum(head) != expected;
}
