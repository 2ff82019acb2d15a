/* Records a part of itself with omp_rr_start and omp_rr_stop. */
// FLAGS: -lomptarget-rr
#include "program.h"

#include <omp-rr.h>

/* Of six launches, the third and the fifth lie in a region. */
static void regions(void) {
  int count = 0;
  for (int launch = 1; launch <= 6; launch++) {
    if (launch == 3 || launch == 5)
      omp_rr_start();
#pragma omp target map(tofrom : count)
    count++;
    omp_rr_stop();
  }
  EXPECT(count == 6);
}

MAIN(CASE(regions))
