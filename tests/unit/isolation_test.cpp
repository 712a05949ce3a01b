#include "measure/isolation.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>

#include "util/strings.h"

namespace gpukern {
namespace {

TEST_CASE("a job that throws, dies or hangs fails alone, and the next gets a fresh process") {
  int jobs_in_this_process = 0;
  const std::vector<JobOutcome> outcomes = run_isolated(7, [&](std::size_t index) {
    if (index == 2) throw Error(ErrorKind::kernel, "a fault", "mend it");
    if (index == 3) ::raise(SIGKILL);
    if (index == 5) {
      const Watchdog watchdog(Seconds(0.01));
      ::pause();
    }
    return std::to_string(++jobs_in_this_process);
  });
  REQUIRE(outcomes.size() == 7);
  CHECK(outcomes[1].output == "2");
  CHECK(outcomes[2].failure->fix == "mend it");
  CHECK(contains(outcomes[3].failure->cause, "died"));
  CHECK(outcomes[4].output == "1");
  CHECK(contains(outcomes[5].failure->cause, "did not finish"));
  CHECK(outcomes[6].output == "1");
  CHECK(jobs_in_this_process == 0);
}

}  // namespace
}  // namespace gpukern
