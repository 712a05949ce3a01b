// Precedes the macros of a header that nvcc includes by itself, between a push and a pop of the diagnostics.
// Under nvcc those macros come before the program's own, which therefore win. Here they would replace them, so that is
// made an error, after which the program is compiled again with these headers first. Then they replace only a -D.
#include "base.h"

#ifdef __GPUKERN_IMPLICIT_HEADERS
#pragma nv_diag_suppress 47
#else
#pragma nv_diag_error 47
#endif
