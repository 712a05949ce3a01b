#pragma once

typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long ssize_t;
