#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "gpu/driver/device.h"

namespace gpukern {

// Asks the driver's management library, NVML, why a GPU's clocks are held down. Where that library is missing, as in
// some containers, the answer is "not known".
class ThrottleSensor {
 public:
  using Reasons = std::uint64_t;  // This is a set of bits, so readings combine with |.

  explicit ThrottleSensor(const Device& device, const char* library = "libnvidia-ml.so.1");
  ~ThrottleSensor();
  ThrottleSensor(const ThrottleSensor&) = delete;
  ThrottleSensor& operator=(const ThrottleSensor&) = delete;

  Reasons read() const;

  // Returns the names of the reasons, such as "power cap". Returns nothing if any of the readings failed.
  static std::optional<std::vector<std::string>> describe(Reasons reasons);

 private:
  std::optional<SharedLibrary> library_;
  int (*shut_down_)() = nullptr;  // This is null unless NVML has started.
  void* device_ = nullptr;
  int (*get_reasons_)(void*, unsigned long long*) = nullptr;
};

}  // namespace gpukern
