#include "pool/worker.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "util/codec.h"

namespace gpukern {

std::string worker_program() { return path_of_part("gpukern-worker"); }

Worker::Worker(const Installation& installation, Kinship kinship)
    : process_({worker_program(), installation.library, installation.builtins,
                kinship == Kinship::orphan ? "orphan" : "child"}) {
  std::optional<Greeting> greeting;
  try {
    greeting = decode<Greeting>(await_reply({}));
  } catch (const Error& error) {
    throw Error(ErrorKind::machine, fmt::format("cannot load {}: {}", installation.library, error.cause()),
                "reinstall NVRTC, or name another with --nvrtc");
  }
  if (!greeting || greeting->version != GPUKERN_VERSION) {
    throw Error(ErrorKind::machine, worker_program() + " belongs to another version of gpukern", "reinstall gpukern");
  }
  if (kinship == Kinship::orphan) process_.follow(greeting->process_id);
  if (greeting->failure) throw greeting->failure->error();
  if (greeting->identity != installation.identity) {
    throw Error(ErrorKind::machine, installation.library + " was replaced while this program was running",
                "start the program again");
  }
  capabilities_ = greeting->capabilities;
}

bool Worker::is_waiting() {
  if (!process_.keeps_descriptors()) return false;
  pollfd hang_up{process_.socket().number(), POLLIN, 0};
  return ::poll(&hang_up, 1, 0) == 0;
}

Compilation Worker::compile(const Job& job, const CompileLimits& limits) {
  if (!send_message(process_.socket(), encode(job))) throw crash();
  auto compilation = decode<Compilation>(await_reply(limits));
  if (!compilation) throw crash();
  return std::move(*compilation);
}

// Memory is watched from outside, because NVRTC under an address-space limit aborts or blames the source.
std::string Worker::await_reply(const CompileLimits& limits) {
  constexpr Seconds tick = std::chrono::milliseconds(25);
  pollfd reply{process_.socket().number(), POLLIN, 0};
  const auto start = std::chrono::steady_clock::now();
  while (::poll(&reply, 1, static_cast<int>(std::min(tick, limits.time).count() * 1000)) <= 0) {
    if (std::chrono::steady_clock::now() - start > limits.time) {
      throw Error(ErrorKind::kernel,
                  fmt::format("the compile timed out, and was stopped after {}", format_duration(limits.time)),
                  "look for a runaway template or macro, or raise --timeout");
    }
    if (process_.resident_bytes() > limits.memory_bytes) {
      throw Error(
          ErrorKind::kernel,
          fmt::format("the compile passed its memory limit of {}, and was stopped", format_bytes(limits.memory_bytes)),
          "look for a runaway template or macro, or raise --memory-limit");
    }
  }
  auto message = receive_message(process_.socket());
  if (!message) throw crash();
  return std::move(*message);
}

Error Worker::crash() {
  const int status = process_.stop();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    return {ErrorKind::kernel, "the compiler was killed (SIGKILL), most likely because the machine ran out of memory",
            "run fewer compiles at once with -j"};
  }
  std::string cause = WIFSIGNALED(status) ? fmt::format("the compiler crashed ({})", strsignal(WTERMSIG(status)))
                                          : fmt::format("the compiler crashed (exit status {})", WEXITSTATUS(status));
  if (const std::string words = process_.last_words(); !words.empty()) cause += ": " + words;
  return {ErrorKind::kernel, cause, "try another NVRTC release with --nvrtc, or simplify the kernel"};
}

}  // namespace gpukern
