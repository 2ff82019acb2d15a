/* scale(char first, scale_job job): values[i] = values[i] * factor + first + extra[last] */
#ifndef TEST_SCALE_H
#define TEST_SCALE_H

enum { SCALE_EXTRAS = 1500 }; /* past the 4 KiB that arguments were once limited to */

typedef struct scale_job {
  int *values;
  int extra[SCALE_EXTRAS];
} scale_job;

#endif
