/* extract-twins FILE...             stores the twins of programs without running them
 * extract-twins --hide FILE...      keeps libomptarget from running their twins on the host
 * extract-twins --pair IMAGE TWIN   stores a shared object as the twin of a GPU's ELF image */
#include "test/sim/twin_internal.h"

#include <stdio.h>
#include <string.h>

static int fail(const char *path) {
  (void)fprintf(stderr, "extract-twins: cannot process %s\n", path);
  return 1;
}

int main(int argc, char **argv) {
  if (argc == 4 && strcmp(argv[1], "--pair") == 0)
    return twin_store_pair(argv[2], argv[3]) ? 0 : fail(argv[2]);
  bool hides = argc > 1 && strcmp(argv[1], "--hide") == 0;
  for (int i = 1 + hides; i < argc; i++) {
    if (!(hides ? twin_hide(argv[i]) : twin_store_file(argv[i])))
      return fail(argv[i]);
  }
  return 0;
}
