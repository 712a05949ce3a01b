#include "gpu/timing/timer.h"

#include <doctest/doctest.h>

#include <thread>

#include "on_device.h"

namespace gpukern {
namespace {

struct Timed : OnDevice {
  Timer timer{device, stream.handle()};
  DeviceMemory memory{1024};
};

TEST_CASE_FIXTURE(Timed, "the host's time to queue work is not counted" * doctest::test_suite("timer")) {
  const Timing timing = timer
                            .measure([&] {
                              std::this_thread::sleep_for(std::chrono::milliseconds(5));
                              memory.fill(0, stream.handle());
                            })
                            .value();
  CHECK(timing.median_us > 0);
  CHECK(timing.median_us < 5000);
}

TEST_CASE_FIXTURE(Timed, "work that waits for the device is not timed" * doctest::test_suite("timer")) {
  CHECK_FALSE(timer.measure([&] { synchronize(stream.handle()); }).has_value());
}

TEST_CASE_FIXTURE(Timed, "NVML still answers after another sensor has shut it down" * doctest::test_suite("timer")) {
  const bool is_known = ThrottleSensor::describe(ThrottleSensor(device).read()).has_value();
  WARN_MESSAGE(is_known, "NVML does not tell of throttling here");
  CHECK(timer.measure([&] { memory.fill(0, stream.handle()); }).value().throttling.has_value() == is_known);
}

}  // namespace
}  // namespace gpukern
