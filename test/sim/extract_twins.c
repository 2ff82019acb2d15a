/* extract-twins FILE...: stores the twins of programs and libraries without running them. */
#include "test/sim/twin_internal.h"

#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (twin_store_file(argv[i]) < 0) {
      perror(argv[i]);
      return 1;
    }
  }
  return 0;
}
