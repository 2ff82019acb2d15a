/* Kernels of which edited.c holds another build: each function there shows one kind of edit. */
enum { COUNT = 1000 };

#pragma omp begin declare target
int set_by_program = 1;
int never_set = 5;
#pragma omp end declare target

static double x[COUNT], y[COUNT];

void two_regions(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    x[i] = i;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    x[i] = 2 * x[i] + 1;
}

void broken(void) {
#pragma omp target
  for (int i = 0; i < COUNT; i++)
    y[i] = i;
}

void reordered(double a) {
#pragma omp target
  for (int i = 0; i < COUNT; i++)
    y[i] += a * x[i];
}

void extra_argument(void) {
#pragma omp target
  y[0] = 1;
}

void extra_region(void) {
#pragma omp target
  y[1] = 7;
}

void old_name(void) {
#pragma omp target
  y[2] = 9;
}

void carried(void) {
  set_by_program = 42;
#pragma omp target update to(set_by_program)
#pragma omp target
  y[3] = set_by_program;
}

void initial_value(void) {
#pragma omp target
  y[4] = never_set;
}

void fixed(long index) {
#pragma omp target
  y[index] = 1;
}

/* Crashes if it is given an argument. */
int main(int argc, char **argv) {
  (void)argv;
  two_regions();
  broken();
  reordered(3);
  extra_argument();
  extra_region();
  old_name();
  carried();
  initial_value();
  if (argc > 1)
    fixed(1L << 40);
}
