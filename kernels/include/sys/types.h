#pragma once
#include <gpukern/stand_in/base.h>

typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long ssize_t;
