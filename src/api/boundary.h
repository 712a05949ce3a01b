// What every function of the C interface does at its edge. No exception gets past.
#pragma once

#include <gpukern/gpukern.h>

#include <cstring>
#include <string>
#include <type_traits>

#include "base/error.h"

namespace gpukern::api {

// Makes the exception that is being handled the thread's last error, and returns its status.
gpukern_status note_failure() noexcept;

// Runs `work` and returns its status. Anything that it throws becomes the thread's last error.
template <typename Work>
gpukern_status guarded(Work work) noexcept {
  try {
    work();
    return GPUKERN_OK;
  } catch (...) {
    return note_failure();
  }
}

// Returns what the pointer points to. If it is null, this throws an input error that calls the argument `name`.
template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorKind::input, std::string("the argument `") + name + "` is null");
  return *pointer;
}

inline std::string text_of(const char* text, const char* name) { return &required(text, name); }

// Guards a function with one output. The output gets what `produce` returns, and is zero if that throws.
template <typename T, typename Produce>
gpukern_status giving(T* output, Produce produce) noexcept {
  return guarded([&] {
    if (output == nullptr) throw Error(ErrorKind::input, "the pointer for the output is null");
    *output = T{};
    *output = produce();
  });
}

// Guards a function that returns no status. Returns what `read` gets from the handle, or zero if that fails.
template <typename Handle, typename Read>
auto reading(const Handle* handle, const char* name, Read read) noexcept {
  std::invoke_result_t<Read, const Handle&> value{};
  guarded([&] { value = read(required(handle, name)); });
  return value;
}

// Returns the element that a C enumerator stands for. Throws an input error for an unknown one, since a caller that was
// built with a later header may know more of them.
template <typename Range, typename Enumerator>
auto element_for(const Range& elements, const Enumerator& enumerator, const char* name) {
  // An enumeration that holds none of its values must be read as an integer.
  unsigned index = 0;
  static_assert(sizeof enumerator == sizeof index);
  std::memcpy(&index, &enumerator, sizeof index);
  if (index >= std::size(elements))
    throw Error(ErrorKind::input, std::string("unknown ") + name + " " + std::to_string(index));
  return elements[index];
}

}  // namespace gpukern::api
