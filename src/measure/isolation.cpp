#include "measure/isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>

#include "util/codec.h"
#include "util/descriptor.h"

namespace gpukern {
namespace {

using Job = std::function<std::string(std::size_t)>;

JobOutcome attempt(const Job& job, std::size_t index) {
  try {
    return {job(index)};
  } catch (const Error& error) {
    return {.failure = Failure::of(error)};
  } catch (const std::bad_alloc&) {
    return {.failure = Failure{ErrorKind::machine, "the host is out of memory", "choose a smaller size"}};
  } catch (const std::exception& error) {
    return {.failure = Failure{ErrorKind::machine, error.what()}};
  }
}

[[noreturn]] void serve(const Job& job, std::size_t first, std::size_t count, const Descriptor& parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGALRM, SIG_DFL);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::size_t index = first; index < count; ++index) {
    const JobOutcome outcome = attempt(job, index);
    if (!parent.write_all(encode(outcome)) || outcome.failure) break;
  }
  ::_exit(0);
}

Failure death_of(int status) {
  if (!WIFSIGNALED(status)) return {ErrorKind::machine, "the process that ran it ended early"};
  if (WTERMSIG(status) == SIGALRM) {
    return {ErrorKind::kernel, "the kernel did not finish in time", "mend it, or allow longer with --kernel-timeout"};
  }
  return {ErrorKind::machine, fmt::format("the process that ran it died: {}", ::strsignal(WTERMSIG(status)))};
}

// Adds at least one outcome.
void run_in_fork(const Job& job, std::size_t count, std::vector<JobOutcome>& outcomes) {
  std::array ends{-1, -1};
  const bool connected = ::pipe2(ends.data(), O_CLOEXEC) == 0;
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  const pid_t child = connected ? ::fork() : -1;
  if (child < 0) throw Error(ErrorKind::machine, "cannot start a process: " + last_system_error());
  if (child == 0) serve(job, outcomes.size(), count, to_parent);

  to_parent.close();
  const std::string messages = from_child.read_all(kGibibyte).value_or("");
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));

  bool ended_on_failure = false;
  for (Decoder decoder(messages); !decoder.complete() && outcomes.size() < count;) {
    decoder.get(outcomes.emplace_back());
    ended_on_failure = outcomes.back().failure.has_value();
  }
  if (outcomes.size() < count && !ended_on_failure) outcomes.push_back({.failure = death_of(status)});
}

void set_alarm(std::chrono::microseconds delay) {
  const itimerval timer{.it_value = {delay.count() / 1'000'000, delay.count() % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

std::vector<JobOutcome> run_isolated(std::size_t count, const Job& job) {
  std::vector<JobOutcome> outcomes;
  while (outcomes.size() < count) run_in_fork(job, count, outcomes);
  return outcomes;
}

Watchdog::~Watchdog() { set_alarm({}); }

void Watchdog::reset() const { set_alarm(std::chrono::ceil<std::chrono::microseconds>(patience_)); }

}  // namespace gpukern
