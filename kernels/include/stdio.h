#pragma once
#include "stddef.h"

#pragma nv_diagnostic push
#include "gpukern/stand_in/implicit.h"
#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define FOPEN_MAX 16
#define L_tmpnam 20
#define TMP_MAX 238328
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#pragma nv_diagnostic pop

namespace std {
using ::printf;
}
