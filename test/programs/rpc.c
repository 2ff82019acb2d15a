/* Stands in for a program that uses the GPU C library: the image has the library's client, and its
 * kernel waits for a thread of the host. */
// BACKENDS: cuda amdgpu
#include "program.h"

#include <pthread.h>
#include <unistd.h>

#pragma omp begin declare target
uint64_t __llvm_rpc_client[69]; /* the runtime insists on this size */
#pragma omp end declare target

enum { ASKED = 1, ANSWERED };

static void *serve(void *port) {
  while (*(volatile int *)port != ASKED)
    usleep(1000);
  *(volatile int *)port = ANSWERED;
  return NULL;
}

static void call_host(void) {
  volatile int *port = llvm_omp_target_alloc_host(sizeof *port, omp_get_default_device());
  pthread_t server;
  *port = 0;
  EXPECT(pthread_create(&server, NULL, serve, (void *)port) == 0);
#pragma omp target is_device_ptr(port)
  for (*port = ASKED; *port != ANSWERED;) {
  }
  pthread_join(server, NULL);
}

MAIN(CASE(call_host))
