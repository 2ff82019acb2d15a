/* A library with an image of its own, for `process library`. */
#pragma omp begin declare target
long plugin_total = 10;
#pragma omp end declare target

long plugin_add(long amount) {
  long seen = 0;
#pragma omp target map(from : seen)
  seen = plugin_total += amount;
  return seen;
}
