/* The smallest program worth recording: one kernel, y = a * x + y. */
#include <stdio.h>

enum { COUNT = 1 << 20 };

static void saxpy(int count, float a, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : count]) map(tofrom : y[0 : count])
  for (int i = 0; i < count; i++)
    y[i] += a * x[i];
}

int main(void) {
  static float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; i++) {
    x[i] = (float)i;
    y[i] = 1;
  }
  saxpy(COUNT, 2, x, y);
  printf("y[1000] = %g\n", y[1000]);
  return y[1000] != 2001;
}
