#pragma once

#pragma nv_diagnostic push
#include <gpukern/stand_in/implicit.h>
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __PDP_ENDIAN 3412
#define __BYTE_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define PDP_ENDIAN __PDP_ENDIAN
#define BYTE_ORDER __BYTE_ORDER
#pragma nv_diagnostic pop

typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long ssize_t;
