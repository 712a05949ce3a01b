#include <gpukern/gpukern.h>

const char* gpukern_version() { return GPUKERN_VERSION; }
