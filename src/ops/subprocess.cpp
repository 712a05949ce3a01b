#include "ops/subprocess.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/child_process.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/signals.h"

namespace gpukern::ops {

void become(const std::vector<std::string>& command, const Complaint& complain) {
  const std::vector<char*> arguments = argv_of(command);
  ::execvp(arguments[0], arguments.data());
  const bool is_missing = errno == ENOENT;
  const std::string reason = last_system_error();
  complain({ErrorKind::input, fmt::format("cannot run {}: {}", command[0], reason),
            is_missing ? "check its spelling and the PATH" : "name a program that may be executed"});
  std::_Exit(is_missing ? 127 : 126);
}

int run_and_wait(const std::vector<std::string>& command, Journal& journal, const Complaint& complain) {
  sigset_t awaited;
  sigset_t inherited;
  sigfillset(&awaited);
  // A shell must see this process stop when the terminal stops the command.
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, number);
  ::sigprocmask(SIG_BLOCK, &awaited, &inherited);
  const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);

  const pid_t child = ::fork();
  if (child < 0) throw Error(ErrorKind::machine, "cannot start a process: " + last_system_error());
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    std::signal(SIGCHLD, inherited_action);
    ::sigprocmask(SIG_SETMASK, &inherited, nullptr);
    become(command, complain);
  }

  // When the command closes a pipe, its other end must see that.
  for (int number = 0; number < journal.descriptor(); ++number) {
    if (number != STDERR_FILENO) ::close(number);
  }
  ::closefrom(std::max(journal.descriptor(), STDERR_FILENO) + 1);

  const Descriptor signals(::signalfd(-1, &awaited, SFD_NONBLOCK));
  if (!signals) throw Error(ErrorKind::machine, "cannot wait for signals: " + last_system_error());
  std::array<pollfd, 2> sources{{{signals.number(), POLLIN, 0}, {journal.descriptor(), POLLIN, 0}}};
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    ::poll(sources.data(), sources.size(), /*timeout=*/-1);
    journal.receive();
    signalfd_siginfo origin{};
    if (::read(signals.number(), &origin, sizeof origin) <= 0) continue;
    // The terminal sends its signals to the command too, but for the hang-up that it sends a session's leader.
    const auto number = static_cast<int>(origin.ssi_signo);
    const bool is_ours_alone =
        origin.ssi_code <= 0 ? static_cast<pid_t>(origin.ssi_pid) != child : number == SIGHUP || number == SIGALRM;
    if (is_ours_alone) ::kill(child, number);
  }
  return status;
}

int end_like(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);

  const rlimit no_core_file{};  // It would overwrite the command's.
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  end_by_signal(WTERMSIG(status));
}

}  // namespace gpukern::ops
