// Runs a user's command so that, to whoever started the tool, it is as if they had started the command.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "recording/journal.h"

namespace gpukern::ops {

// Is told why a command cannot be started.
using Complaint = std::function<void(const Error&)>;

// If the command cannot be started, this complains and exits as a shell does: 127 if there is none, else 126.
[[noreturn]] void become(const std::vector<std::string>& command, const Complaint& complain);

// Meanwhile this passes signals on to the command, and receives what it writes to `journal`. Returns its status as
// waitpid does. The signals stay blocked afterwards.
int run_and_wait(const std::vector<std::string>& command, Journal& journal, const Complaint& complain);

// The exit code in `status`. If a signal ended the command, the same one ends this process.
int end_like(int status);

}  // namespace gpukern::ops
