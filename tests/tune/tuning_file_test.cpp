// Tests the writing and updating of tuning files, and which tuned size counts as the nearest.
#include "tune/choices/tuning_file.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/threads.h"
#include "base/units.h"
#include "tune/choices/tuning.h"

namespace gpukern {

TEST_CASE("the golden tuning file is written as it is read, whatever the order of its choices") {
  const std::string path = GPUKERN_SOURCE_DIR "/tests/golden/tuned/gpukern.tuning.json";
  std::vector<StoredChoice> choices = read_tuning_file(path);
  REQUIRE(choices.size() == 2);
  CHECK(choices[1].values == Params{{"TILE", "64"}});
  std::ranges::reverse(choices);
  CHECK(tuning_file_text(choices) == try_read_file(path, kMebibyte));
}

TEST_CASE("updates of one tuning file at the same time lose nothing, and leave no other file") {
  const auto folder = std::filesystem::temp_directory_path() / ("gpukern-tuning-" + std::to_string(::getpid()));
  const std::string path = folder / "new/tuning.json";
  parallel_for(24, 8, [&](std::size_t size) {
    update_tuning_file(path,
                       [&](std::vector<StoredChoice>& choices) { choices.push_back({.size = size, .arch = {90}}); });
  });
  CHECK(read_tuning_file(path).size() == 24);
  CHECK(std::filesystem::remove_all(folder) == 3);
}

TEST_CASE("an update is refused while a stopped process is in the middle of one") {
  const auto folder = std::filesystem::temp_directory_path() / ("gpukern-stopped-" + std::to_string(::getpid()));
  const std::string path = folder / "tuning.json";
  const auto add = [&](std::uint64_t size, bool stops) {
    update_tuning_file(path, [&](std::vector<StoredChoice>& choices) {
      if (stops) ::raise(SIGSTOP);
      choices.push_back({.size = size, .arch = {90}});
    });
  };
  const pid_t holder = ::fork();
  if (holder == 0) {
    add(1, true);
    ::_exit(0);
  }
  ::waitpid(holder, nullptr, WUNTRACED);
  CHECK_THROWS_AS(add(2, false), Error);
  ::kill(holder, SIGCONT);
  ::waitpid(holder, nullptr, 0);
  add(2, false);
  CHECK(read_tuning_file(path).size() == 2);
  std::filesystem::remove_all(folder);
}

TEST_CASE("the nearest size goes by ratio, and a tie or no size at all to the larger") {
  CHECK(remoteness(1024, 2047) < remoteness(4096, 2047));
  CHECK(remoteness(4096, 2048) < remoteness(1024, 2048));
  CHECK(remoteness(4096, std::nullopt) < remoteness(1024, std::nullopt));
  CHECK(remoteness(1024, 0) < remoteness(4096, 0));
}

}  // namespace gpukern
