/* original.c after a day's work. Only its kernels are ever run. */
enum { COUNT = 1000 };

static double x[COUNT], y[COUNT];

#pragma omp begin declare target
int never_set = 6;
int set_by_program = 1;
#pragma omp end declare target

void two_regions(void) {
  /* This comment is just long enough to move the first region to the line on which the second
   * one used to be, so that a match by line would pick the wrong one of the two.
   */
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    x[i] = i;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    x[i] += x[i] + 1;
}

void broken(void) {
#pragma omp target
  for (int i = 0; i < COUNT; i++)
    y[i] = i < 17 || i > 19 ? i : 2 * i;
}

void reordered(double a) {
#pragma omp target
  for (int i = 0; i < COUNT; i++) {
    double term = x[i] * a;
    y[i] += term;
  }
}

void extra_argument(double b) {
#pragma omp target
  y[0] = b;
}

void extra_region(void) {
#pragma omp target // the new region
  y[1] = 8;
#pragma omp target // the old region
  y[1] = 7;
}

void new_name(void) {
#pragma omp target // the renamed region
  y[2] = 9;
}

void carried(void) {
#pragma omp target
  y[3] = set_by_program;
}

void initial_value(void) {
#pragma omp target
  y[4] = never_set;
}

void fixed(long index) {
#pragma omp target
  y[index % COUNT] = 1;
}

int main(void) {}
