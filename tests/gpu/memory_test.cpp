#include "driver/memory.h"

#include <doctest/doctest.h>

#include "on_device.h"

namespace gpukern {
namespace {

TEST_CASE_FIXTURE(OnDevice, "a pool keeps its memory through a wait" * doctest::test_suite("pool")) {
  MemoryPool pool;
  std::uint64_t free_while_in_use = 0;
  {
    const StreamMemory memory(pool, kMebibyte, stream.handle());
    synchronize(stream.handle());
    free_while_in_use = free_device_bytes();
  }
  synchronize(stream.handle());
  CHECK(free_device_bytes() <= free_while_in_use);
}

}  // namespace
}  // namespace gpukern
