/* Heat spreads along an insulated rod, so its total must stay what it was. It does not: a bug is
 * planted here for docs/walkthrough.md, and -DFIXED takes it out. Usage: heat [STEPS] */
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1000000 };

static void diffuse(int n, const double *now, double *next) {
#pragma omp target teams distribute parallel for map(to : now[0 : n]) map(from : next[0 : n])
  for (int i = 0; i < n; i++) {
    double left = i > 0 ? now[i - 1] : now[i];
#ifdef FIXED
    double right = i < n - 1 ? now[i + 1] : now[i];
#else
    double right = i < n ? now[i + 1] : now[i];
#endif
    next[i] = now[i] + 0.25 * (left - 2 * now[i] + right);
  }
}

static double total_heat(int n, const double *now) {
  double total = 0;
#pragma omp target teams distribute parallel for map(to : now[0 : n]) reduction(+ : total)
  for (int i = 0; i < n; i++)
    total += now[i];
  return total;
}

int main(int argc, char **argv) {
  long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 50;
  static double first[CELLS], second[CELLS];
  for (int i = 0; i < CELLS; i++)
    first[i] = 20 + 80.0 * i / CELLS;

#pragma omp target data map(to : first) map(alloc : second)
  {
    double *now = first, *next = second;
    double start = total_heat(CELLS, now), total = start;
    for (long step = 0; step < steps; step++) {
      diffuse(CELLS, now, next);
      double *older = now;
      now = next;
      next = older;
      total = total_heat(CELLS, now);
    }
    printf("heat: %.1f at the start, %.1f after %ld steps\n", start, total, steps);
  }
  return 0;
}
