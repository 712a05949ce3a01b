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
  using Reasons = std::uint64_t;  // A set of bits, so readings combine with |.

  explicit ThrottleSensor(const Device& device, const char* library = "libnvidia-ml.so.1");
  ~ThrottleSensor();
  ThrottleSensor(const ThrottleSensor&) = delete;
  ThrottleSensor& operator=(const ThrottleSensor&) = delete;

  Reasons read() const;

  // Such as "power cap". Nothing if a reading failed.
  static std::optional<std::vector<std::string>> describe(Reasons reasons);

 private:
  std::optional<SharedLibrary> library_;
  int (*shut_down_)() = nullptr;  // Set once NVML has started.
  void* device_ = nullptr;
  int (*get_reasons_)(void*, unsigned long long*) = nullptr;
};

}  // namespace gpukern
