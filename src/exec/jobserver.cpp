#include "exec/jobserver.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/signals.h"
#include "base/strings.h"

namespace gpukern {
namespace {

std::optional<ino_t> pipe_at(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? std::optional(status.st_ino) : std::nullopt;
}

// `address` is "fifo:PATH", or two descriptors as in "3,4". Those may since have been closed and used for other files.
// The pipe is opened afresh, because O_NONBLOCK on the inherited one would reach make's other clients.
Descriptor open_pipe(std::string_view address) {
  std::string path(address.substr(address.find(':') + 1));
  if (!address.starts_with("fifo:")) {
    const std::vector<std::string_view> ends = split(address, ",");
    const auto path_of = [](std::string_view end) { return fmt::format("/proc/self/fd/{}", end); };
    path = path_of(ends.front());
    if (ends.size() != 2 || pipe_at(path) != pipe_at(path_of(ends.back()))) return Descriptor();
  }
  return pipe_at(path) ? Descriptor::open(path, O_RDWR | O_NONBLOCK) : Descriptor();
}

// Make puts a backslash before each blank and backslash that is part of a word.
std::vector<std::string> words_of(std::string_view makeflags) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < makeflags.size(); ++i) {
    if (makeflags[i] == ' ' || makeflags[i] == '\t') {
      words.emplace_back();
      continue;
    }
    if (makeflags[i] == '\\' && i + 1 < makeflags.size()) ++i;
    words.back() += makeflags[i];
  }
  return words;
}

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kEndingSignals) sigaddset(&signals, number);
  return signals;
}

struct Token {
  int pipe;
  char byte;  // Make wants the same one back.

  bool give_back() const { return ::write(pipe, &byte, 1) == 1; }
};

// A signal handler has nowhere else to find these, and cannot take a mutex. They are never destroyed.
struct HeldTokens {
  std::atomic_flag is_in_use;
  std::vector<Token> tokens;
  pid_t process = ::getpid();
};

HeldTokens& held() {
  static auto* const only = new HeldTokens;
  return *only;
}

// While this lives, its thread alone uses held(). The handler cannot run on that thread, where it would wait for ever.
class Exclusive {
 public:
  Exclusive() {
    const sigset_t signals = ending_signals();
    ::pthread_sigmask(SIG_BLOCK, &signals, &before_);
    while (held().is_in_use.test_and_set()) std::this_thread::yield();
  }
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;
  ~Exclusive() {
    held().is_in_use.clear();
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
};

void give_back_and_end(int number) {
  // A forked child has only a copy of the tokens.
  if (::getpid() == held().process) {
    // The flag is never cleared, or our own waiting threads would take the tokens again.
    while (held().is_in_use.test_and_set()) {
    }
    for (const Token& token : held().tokens) token.give_back();
  }
  end_by_signal(number);
}

void give_back_on_signals() {
  held();
  struct sigaction action{};
  action.sa_handler = give_back_and_end;
  action.sa_mask = ending_signals();
  for (const int number : kEndingSignals) {
    struct sigaction old{};
    if (::sigaction(number, nullptr, &old) == 0 && old.sa_handler == SIG_DFL) ::sigaction(number, &action, nullptr);
  }
}

}  // namespace

Jobserver::Jobserver(std::string_view makeflags) {
  std::string address;
  for (std::string_view word : words_of(makeflags)) {
    if (word == "--") break;  // Variables follow.
    if (consume_prefix(word, "--jobserver-auth=") || consume_prefix(word, "--jobserver-fds=")) address = word;
  }
  if (!address.empty()) pipe_ = open_pipe(address);
  if (pipe_) give_back_on_signals();
}

void Jobserver::lock() {
  // The wait is short, since our own job comes free with no word on the pipe.
  pollfd token{pipe_.number(), POLLIN, 0};
  while (pipe_ && !try_lock()) ::poll(&token, 1, 20);
}

bool Jobserver::try_lock() {
  const Exclusive exclusive;
  if (std::exchange(own_job_is_free_, false)) return true;
  Token token{pipe_.number(), 0};
  if (::read(token.pipe, &token.byte, 1) != 1) return false;
  held().tokens.push_back(token);
  return true;
}

void Jobserver::unlock() {
  if (!pipe_) return;
  const Exclusive exclusive;
  const auto token = std::ranges::find(held().tokens, pipe_.number(), &Token::pipe);
  if (token == held().tokens.end()) {
    own_job_is_free_ = true;
    return;
  }
  token->give_back();
  held().tokens.erase(token);
}

}  // namespace gpukern
