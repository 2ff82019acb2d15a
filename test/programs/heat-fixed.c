/* The walkthrough's second build. */
// BACKENDS: host cuda
#define FIXED
#include "examples/heat.c" // NOLINT(bugprone-suspicious-include)
