#include "gpu/timing/throttle.h"

#include <array>
#include <utility>

#include "base/error.h"

namespace gpukern {
namespace {

constexpr ThrottleSensor::Reasons kNotKnown = ThrottleSensor::Reasons{1} << 63;

// These bits are from nvml.h, which only a whole toolkit has. An idle GPU and clocks that its owner has set are not
// throttling.
constexpr auto kReasonNames = std::to_array<std::pair<ThrottleSensor::Reasons, const char*>>({
    {0x04, "power cap"},
    {0x08, "hardware slowdown"},
    {0x10, "sync boost"},
    {0x20 | 0x40, "temperature"},
    {0x80, "power brake"},
});

// The first drivers for CUDA 12 have only the older name, which CUDA 14 is to remove.
void bind_reasons(const SharedLibrary& library, int (*&function)(void*, unsigned long long*)) try {
  library.bind(function, "nvmlDeviceGetCurrentClocksEventReasons");
} catch (const Error&) {
  library.bind(function, "nvmlDeviceGetCurrentClocksThrottleReasons");
}

}  // namespace

ThrottleSensor::ThrottleSensor(const Device& device, const char* library) {
  int (*init)() = nullptr;
  int (*shut_down)() = nullptr;
  int (*find)(const char*, void**) = nullptr;
  try {
    library_.emplace(library, "");
    library_->bind(init, "nvmlInit_v2");
    library_->bind(shut_down, "nvmlShutdown");
    library_->bind(find, "nvmlDeviceGetHandleByPciBusId_v2");
    bind_reasons(*library_, get_reasons_);
  } catch (const Error&) {
    return;
  }
  if (init() != 0) return;
  shut_down_ = shut_down;
  if (find(device.pci_bus_id.c_str(), &device_) != 0) device_ = nullptr;
}

ThrottleSensor::~ThrottleSensor() {
  if (shut_down_ != nullptr) shut_down_();
}

ThrottleSensor::Reasons ThrottleSensor::read() const {
  unsigned long long reasons = 0;
  return device_ != nullptr && get_reasons_(device_, &reasons) == 0 ? reasons : kNotKnown;
}

std::optional<std::vector<std::string>> ThrottleSensor::describe(Reasons reasons) {
  if ((reasons & kNotKnown) != 0) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& [bits, name] : kReasonNames) {
    if ((reasons & bits) != 0) names.emplace_back(name);
  }
  return names;
}

}  // namespace gpukern
