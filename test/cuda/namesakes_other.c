#pragma omp begin declare target
static int counter = 100;

int *other_counter(void) {
  return &counter;
}
#pragma omp end declare target
