#include "test/sim/twin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t twin_setting(const char *name, const char *prefix, uint64_t usual, uint64_t most) {
  const char *text = getenv(name);
  if (!text)
    return usual;
  char *end = NULL;
  uint64_t value = 0;
  if (strncmp(text, prefix, strlen(prefix)) == 0)
    value = strtoull(text + strlen(prefix), &end, 0);
  if (end && (*end == 'M' || *end == 'G'))
    value *= *end++ == 'M' ? RR_MIB : RR_GIB;
  if (!end || *end || value > most) {
    (void)fprintf(stderr, "simulator: cannot use %s=%s\n", name, text);
    abort();
  }
  return value;
}
