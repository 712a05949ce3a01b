// The library as a guest in someone else's process.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <latch>
#include <thread>

#include "sandbox.h"

using namespace gpukern;

namespace {

// Each macro doubles the last, so this compiles until it is stopped.
std::string endless_source() {
  std::string text = "#define M0\n";
  for (int n = 0; n < 60; ++n)
    text += "#define M" + std::to_string(n + 1) + " M" + std::to_string(n) + " M" + std::to_string(n) + "\n";
  return text + "M60";
}

std::size_t count_in(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::string signal_handling() {
  const std::string status = Sandbox::read("/proc/self/status");
  const std::size_t start = status.find("SigBlk");
  return status.substr(start, status.find("CapInh") - start);
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "of many threads with a few requests, each request compiles once") {
  const Cache cache(settings);
  const std::vector<Request> requests{request_for(kernel("1000")), request_for(kernel("1001")),
                                      request_for(kernel("1002"))};
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(12);
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        for (std::size_t round = i; round < i + 20; ++round) {
          right += has(cache.get(requests[round % 3], "80").image(), std::to_string(1000 + round % 3)) ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 240);
  CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 3);
  CHECK(cache.counter(GPUKERN_COUNTER_HITS) == 237);
}

TEST_CASE_FIXTURE(Sandbox, "threads that wait for one compile share it, where nothing can be stored") {
  const Cache cache(settings.set("no-cache", "1"));
  const Request request = request_for("#include <cuda_fp16.h>\n" + kernel("1"));
  std::latch start(6);
  {
    std::array<std::jthread, 6> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        start.arrive_and_wait();
        cache.get(request, "80");
      });
    }
  }
  CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 1);
  CHECK(cache.counter(GPUKERN_COUNTER_HITS) == 5);
}

TEST_CASE_FIXTURE(Sandbox, "many threads read one bundle") {
  write("k.cu", kernel("$W$"));
  tool("warm k.cu --each W=1000,1001 -o app.gpkb");
  const Cache cache(settings);
  const Request family = Request::from_bundle(Bundle("app.gpkb"), "k");
  std::atomic<int> right = 0;
  const auto work = [&] {
    for (int i = 0; i < 200; ++i)
      right +=
          has(cache.get(Request(family).set("W", 1000 + i % 2), "75").image(), std::to_string(1000 + i % 2)) ? 1 : 0;
  };
  {
    const std::array<std::jthread, 3> threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  CHECK(right == 600);
}

TEST_CASE_FIXTURE(Sandbox, "a long compile holds up neither another request nor a child of fork") {
  const std::size_t descriptors = count_in("/proc/self/fd");
  const Cache cache(settings.set("jobs", "2").set("memory-limit", "1G").set("timeout", "10"));
  cache.get(request_for(kernel("0")), "80");
  std::atomic<bool> has_ended = false;
  std::jthread stuck([&] {
    check_fails(GPUKERN_ERROR_KERNEL, "runaway", [&] { cache.get(request_for(endless_source()), "80"); });
    has_ended = true;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  CHECK(has(cache.get(request_for(kernel("1111")), "80").image(), "1111"));
  CHECK(!has_ended);

  const pid_t child = fork();
  if (child == 0) {
    const bool is_right = has(cache.get(request_for(kernel("2222")), "80").image(), "2222");
    gpukern_cache_close(cache.handle());
    _exit(is_right && count_in("/proc/self/fd") == descriptors ? 0 : 1);
  }
  CHECK(has(cache.get(request_for(kernel("3333")), "80").image(), "3333"));
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(cache.get(request_for(kernel("2222")), "80").was_hit());
}

TEST_CASE_FIXTURE(Sandbox, "it works where SIGCHLD is ignored, and leaves the process as it found it") {
  std::signal(SIGCHLD, SIG_IGN);
  const auto state = [] {
    return std::tuple(count_in("/proc/self/fd"), signal_handling(),
                      std::vector(environ, std::find(environ, environ + 9999, nullptr)));
  };
  const auto before = state();
  {
    const Cache cache(settings.set("memory-limit", "200M"));
    check_fails(GPUKERN_ERROR_KERNEL, "memory limit", [&] { cache.get(request_for(endless_source()), "80"); });
    CHECK(has(cache.get(request_for(kernel("1111")), "80").image(), "1111"));
  }
  CHECK((state() == before));
  CHECK(read("/proc/thread-self/children").empty());
  std::signal(SIGCHLD, SIG_DFL);
}
