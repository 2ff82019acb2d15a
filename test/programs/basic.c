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

static void with_teams(int teams) {
  int seen = 0;
#pragma omp target teams num_teams(teams) map(tofrom : seen)
  if (omp_get_team_num() == 0)
    seen = 1; // the kernel's line
  EXPECT(seen);
}

/* One kernel, with two geometries. */
static void geometries(void) {
  with_teams(2);
  with_teams(1);
  with_teams(2);
}

/* The sequential part, which has effects, keeps the kernel in generic mode. */
__attribute__((noinline, optnone)) static void note_threads(int *threads) {
#pragma omp parallel
  if (omp_get_thread_num() == 0)
    threads[omp_get_team_num()] = omp_get_num_threads();
}

static void generic(void) {
  int threads[2] = {0};
#pragma omp target teams num_teams(2) thread_limit(32) map(tofrom : threads)
  note_threads(threads);
  EXPECT(threads[0] >= 1 && threads[0] <= 32);
}

/* Each team adds its share in order, so the rounding depends on the number of teams alone. */
static void rounded_sum(void) {
  enum { MOST_TEAMS = 16 };
  double sum = 0;
#pragma omp target teams map(tofrom : sum)
  if (omp_get_team_num() == 0) {
    int teams = omp_get_num_teams() % MOST_TEAMS + 1;
    for (int team = 0; team < teams; team++) {
      double share = 0;
      for (int i = team; i < COUNT; i += teams)
        share += 1.0 / (i + 1);
      sum += share;
    }
  }
  EXPECT(sum > 8.89 && sum < 8.9);
}

static void address(void) {
  void *memory = device_allocate(1 << 20);
  printf("allocated %p\n", memory);
  device_free(memory);
  empty();
}

MAIN(CASE(saxpy), CASE(steps), CASE(empty), CASE(geometries), CASE(generic), CASE(rounded_sum),
     CASE(address))
