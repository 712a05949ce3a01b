// Lets a program start under the auditor however much static thread-local storage its libraries need.
//
// The loader normally sizes that storage once it has seen the libraries that a program links. With an auditor it does
// so first, and those libraries must fit into a reserve that is meant for dlopen. A large reserve for every program
// would come out of every thread's stack. So the auditor adds up what the libraries need as they are loaded. If that is
// too much, it executes the program again with a larger reserve, before any of the program's code has run.
#pragma once

#include <link.h>

#include <cstddef>

namespace gpukern {

// Call this for each library that is loaded before the program starts. It adds the library's need to `total_bytes`, and
// does not return if it restarts the process.
void make_room_for_static_tls(const link_map& map, std::size_t& total_bytes);

// Takes out of the environment what a restart has added to it, so that children do not inherit the larger reserve.
void hide_restart();

}  // namespace gpukern
