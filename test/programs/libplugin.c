/* A library with an image of its own, for `process library`. */
#include <stdlib.h>
#include <unistd.h>

#pragma omp begin declare target
long plugin_total = 10;
#pragma omp end declare target

long plugin_add(long amount) {
  long seen = 0;
#pragma omp target map(from : seen)
  seen = plugin_total += amount;
  return seen;
}

/* For `host while_closing`. */
__attribute__((destructor)) static void stop(void) {
  if (getenv("PLUGIN_STOPS_SLOWLY"))
    usleep(300000);
}
