#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "builtins/reduce/host_reducer.h"
#include "loader/loaded_module.h"

namespace gpukern {

// A Reducer as an application holds it: it keeps its context, and checks what it is given. Safe to call from many
// threads, whichever context is current.
class ContextReducer {
 public:
  // `module` is that variant of builtin:reduce.
  ContextReducer(Reduction reduction, const std::shared_ptr<const LoadedModule>& module);
  ContextReducer(const ContextReducer&) = delete;
  ContextReducer& operator=(const ContextReducer&) = delete;
  ~ContextReducer();

  Reduction reduction() const { return reduction_; }

  void enqueue(const ReduceCall& call, StreamHandle stream);
  std::vector<Answer> reduce_host(const void* elements, std::uint64_t length, std::uint64_t ddof);

 private:
  struct OnDevice {
    OnDevice(const Device& device, Reduction reduction, const std::shared_ptr<const Module>& code)
        : reducer(device, reduction, code) {}

    Reducer reducer;
    std::optional<HostReducer> host;  // Made on first use, for its buffers' sake.
  };

  void check_input(bool is_null, std::uint64_t length) const;

  Reduction reduction_;
  ContextHandle context_;
  std::unique_ptr<OnDevice> on_device_;
  std::mutex host_mutex_;
};

}  // namespace gpukern
