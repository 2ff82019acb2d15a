/* omp-rr: calls for a program that runs with libomptarget-rr. Link with -lomptarget-rr. */
#ifndef OMP_RR_H
#define OMP_RR_H

#ifdef __cplusplus
extern "C" {
#endif

/* What omp_rr_suspend and omp_rr_resume return. Each failure also prints its cause on stderr. */
enum {
  OMP_RR_SUCCESS = 0,
  OMP_RR_NO_MEMORY = 1,   /* nothing is lost; the call can be tried again */
  OMP_RR_UNAVAILABLE = 2, /* there is no arena, or it is one that cannot be released */
  OMP_RR_FAILED = 3
};

/* Launches are recorded between these two. A program that refers to omp_rr_start records nothing
 * until it calls it. Both do nothing when recording is off. */
void omp_rr_start(void);
void omp_rr_stop(void);

/* Moves the contents of every arena to the host and releases the devices' memory. It needs
 * LIBOMPTARGET_RECORD=1, or LIBOMPTARGET_RECORD_LAUNCHES=none to record nothing. */
int omp_rr_suspend(void);
/* Brings the contents back at the same addresses. */
int omp_rr_resume(void);

#ifdef __cplusplus
}
#endif

#endif
