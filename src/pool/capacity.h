#pragma once

#include <string>

namespace gpukern {

// How many workers this process has room for, by the machine's free memory and by the processor and memory limits of
// its cgroup, of version 1 or 2, and of those above it. At least 1. /proc and /sys are looked for below `root`.
unsigned affordable_workers(const std::string& root = "/");

}  // namespace gpukern
