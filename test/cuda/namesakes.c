/* Two source files, this one and namesakes_other.c, each with a static variable of one name. */
#include "test/programs/program.h"

#pragma omp begin declare target
static int counter = 1;
int *other_counter(void);
#pragma omp end declare target

static void both(void) {
  for (int round = 1; round <= 2; round++) {
    int sum = 0;
#pragma omp target map(from : sum)
    sum = ++counter + (*other_counter() += 10);
    EXPECT(sum == 101 + 11 * round);
  }
}

MAIN(CASE(both))
