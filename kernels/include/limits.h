#pragma once
#include "gpukern/stand_in/base.h"
