// Works out how many workers the machine has room for.
#pragma once

#include <string>

#include "exec/settings.h"

namespace gpukern {

// Returns how many workers this process has room for, which is at least 1. That goes by the machine's free memory, and
// by the processor and memory limits of the process's cgroup (version 1 or 2) and of those above it. /proc and /sys are
// looked for below `root`.
unsigned affordable_workers(const std::string& root = "/");

// Returns how many jobs a batch runs at once: as many as the settings say if the user chose that number, and otherwise
// no more than the machine has room for.
unsigned jobs_at_once(const WorkerSettings& settings);

}  // namespace gpukern
