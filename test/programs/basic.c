/* Plain kernels on mapped arrays. */
#include "program.h"

enum { COUNT = 4096 };

static void saxpy(void) {
  static double x[COUNT], y[COUNT];
  double a = (double)next_number(2);
  for (int i = 0; i < COUNT; i++) {
    x[i] = i;
    y[i] = 1;
  }
#pragma omp target teams distribute parallel for map(to : x) map(tofrom : y)
  for (int i = 0; i < COUNT; i++)
    y[i] += a * x[i];
  for (int i = 0; i < COUNT; i++)
    EXPECT(y[i] == a * i + 1);
}

static void advance(int *cells, int step) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    cells[i] += step;
}

static long total(const int *cells) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < COUNT; i++)
    sum += cells[i];
  return sum;
}

/* steps [N]: N launches of `advance`, then one of `total`. */
static void steps(void) {
  static int storage[COUNT];
  int *cells = storage;
  long count = next_number(5);
#pragma omp target data map(tofrom : cells[0 : COUNT])
  {
    for (int step = 1; step <= count; step++)
      advance(cells, step);
    EXPECT(total(cells) == COUNT * count * (count + 1) / 2);
  }
  EXPECT(cells[COUNT - 1] == count * (count + 1) / 2);
}

static void empty(void) {
#pragma omp target
  {
  }
}

MAIN(CASE(saxpy), CASE(steps), CASE(empty))
