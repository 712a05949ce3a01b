#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

// Calls the Driver API without linking it, so that a program also starts where there is none.
template <typename... Arguments>
auto driver_function(const char* name) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

template <typename... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  const int result = driver_function<Arguments...>(name)(arguments...);
  if (result != 0) throw std::runtime_error(std::string(name) + " gave " + std::to_string(result));
}
