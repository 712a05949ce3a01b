#include <cstddef>
#include <cstdint>

#include "expr/expression.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpukern;
  try {
    const Expression expression(std::string(data, data + size), "fuzz");
    for (const Value& value : {Value::of(-1), Value::untyped("f32")}) {
      expression.evaluate(std::vector(expression.variables().size(), &value));
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) __builtin_trap();
  }
  return 0;
}
