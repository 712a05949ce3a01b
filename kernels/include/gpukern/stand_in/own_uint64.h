// Includes the toolkit's header GPUKERN_WRAPPED, which under NVRTC declares a uint64_t that may clash with <stdint.h>'s.
#ifdef GPUKERN_INT64_IS_LONG
#define uint64_t __gpukern_toolkit_uint64_t
#define uintptr_t __gpukern_toolkit_uintptr_t
#endif

#include_next GPUKERN_WRAPPED

#ifdef GPUKERN_INT64_IS_LONG
#undef uint64_t
#undef uintptr_t
#endif
#undef GPUKERN_WRAPPED
