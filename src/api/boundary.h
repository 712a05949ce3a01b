// What every function of the C interface does at its edge. No exception gets past.
#pragma once

#include <gpukern/gpukern.h>

#include <cstring>
#include <string>
#include <type_traits>

#include "base/error.h"

namespace gpukern::api {

// Makes the exception being handled the thread's last error.
gpukern_status note_failure() noexcept;

template <typename Work>
gpukern_status guarded(Work work) noexcept {
  try {
    work();
    return GPUKERN_OK;
  } catch (...) {
    return note_failure();
  }
}

// `name` is the argument's.
template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorKind::input, std::string("the argument `") + name + "` is null");
  return *pointer;
}

inline std::string text_of(const char* text, const char* name) { return &required(text, name); }

// For a function with one output, which is zero unless `produce` returns.
template <typename T, typename Produce>
gpukern_status giving(T* output, Produce produce) noexcept {
  return guarded([&] {
    if (output == nullptr) throw Error(ErrorKind::input, "the pointer for the output is null");
    *output = T{};
    *output = produce();
  });
}

// For a function that returns no status.
template <typename Handle, typename Read>
auto reading(const Handle* handle, const char* name, Read read) noexcept {
  std::invoke_result_t<Read, const Handle&> value{};
  guarded([&] { value = read(required(handle, name)); });
  return value;
}

// The element that a C enumerator stands for. A caller built with a later header may know more of them.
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
