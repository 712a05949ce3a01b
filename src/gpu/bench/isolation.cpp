#include "gpu/bench/isolation.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>

#include "base/codec.h"
#include "base/descriptor.h"
#include "base/messages.h"

namespace gpukern {
namespace {

using Attempt = std::function<JobOutcome(const std::string&)>;

JobOutcome without_throwing(const Attempt& attempt, const std::string& input) {
  try {
    return attempt(input);
  } catch (const Error& error) {
    return {.failure = Failure::of(error)};
  } catch (const std::bad_alloc&) {
    return {.failure = Failure{ErrorKind::machine, "the host is out of memory", "choose a smaller size"}};
  } catch (const std::exception& error) {
    return {.failure = Failure{ErrorKind::machine, error.what()}};
  }
}

void serve(const Descriptor& parent, const Attempt& attempt) {
  while (const auto input = receive_message(parent)) {
    if (!send_message(parent, encode(without_throwing(attempt, *input)))) return;
  }
}

Failure death_of(int status) {
  if (!WIFSIGNALED(status)) return {ErrorKind::machine, "the process that ran it ended early"};
  if (WTERMSIG(status) == SIGALRM) {
    return {ErrorKind::kernel, "the kernel did not finish in time", "mend it, or allow longer with --kernel-timeout"};
  }
  return {ErrorKind::machine, fmt::format("the process that ran it died: {}", ::strsignal(WTERMSIG(status)))};
}

void set_alarm(std::chrono::microseconds delay) {
  const itimerval timer{.it_value = {delay.count() / 1'000'000, delay.count() % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

// A child that lives for as long as `life` takes, and no longer than its parent.
class Isolation::Fork {
 public:
  explicit Fork(const std::function<void(const Descriptor& parent)>& life) {
    std::array ends{-1, -1};
    const bool connected = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    socket_ = Descriptor(ends[0]);
    const Descriptor parent(ends[1]);
    id_ = connected ? ::fork() : -1;
    if (id_ < 0) throw Error(ErrorKind::machine, "cannot start a process: " + last_system_error());
    if (id_ > 0) return;

    socket_.close();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGALRM, SIG_DFL);
    std::signal(SIGCHLD, SIG_DFL);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    life(parent);
    ::_exit(0);
  }
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;
  ~Fork() { end(); }

  JobOutcome ask(const std::string& input) {
    const auto answer = send_message(socket_, input) ? receive_message(socket_) : std::nullopt;
    auto outcome = decode<JobOutcome>(answer.value_or(""));
    return outcome ? std::move(*outcome) : JobOutcome{.failure = death_of(end())};
  }

 private:
  int end() {
    ::shutdown(socket_.number(), SHUT_RDWR);
    if (id_ > 0) TEMP_FAILURE_RETRY(::waitpid(id_, &status_, 0));
    id_ = -1;
    return status_;
  }

  Descriptor socket_;
  pid_t id_ = -1;
  int status_ = 0;
};

Isolation::Isolation(const Work& work) {
  const auto do_jobs = [&](const Descriptor& keeper) {
    serve(keeper, [&](const std::string& input) { return JobOutcome{work(input)}; });
  };
  keeper_ = std::make_unique<Fork>([&](const Descriptor& parent) {
    std::optional<Fork> worker;
    serve(parent, [&](const std::string& input) {
      if (!worker) worker.emplace(do_jobs);
      JobOutcome outcome = worker->ask(input);
      if (outcome.failure) worker.reset();
      return outcome;
    });
  });
}

Isolation::~Isolation() = default;

JobOutcome Isolation::run(const std::string& input) { return keeper_->ask(input); }

Watchdog::~Watchdog() { set_alarm({}); }

void Watchdog::reset() const { set_alarm(std::chrono::ceil<std::chrono::microseconds>(patience_)); }

}  // namespace gpukern
