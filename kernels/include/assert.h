// NVRTC has assert already, but each inclusion has to look at NDEBUG anew.
#include "gpukern/stand_in/base.h"

#undef assert
#ifdef NDEBUG
#define assert(...) (static_cast<void>(0))
#else
#define assert(...)                     \
  ((__VA_ARGS__) ? static_cast<void>(0) \
                 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__, sizeof(char)))
#endif
