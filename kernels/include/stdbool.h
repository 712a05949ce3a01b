#pragma once
#include "gpukern/stand_in/base.h"

#define __bool_true_false_are_defined 1
