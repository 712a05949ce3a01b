#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include "backend/result.h"
#include "gpu/driver/context.h"
#include "gpu/driver/module.h"

namespace gpukern {

// A result that is loaded into a context. It is safe to call from many threads, whichever context is current.
class LoadedModule {
 public:
  LoadedModule(Result result, ContextHandle context);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  const Result& result() const { return result_; }
  ContextHandle context() const { return context_; }
  const Module& module() const { return *module_; }

  // Returns a kernel that is allowed at least that much dynamic shared memory. `name` is as for
  // Result::kernel_called().
  Function function(const std::string& name, std::size_t dynamic_shared_bytes) const;

 private:
  Result result_;
  ContextHandle context_;
  std::optional<Module> module_;
  mutable std::mutex allowance_mutex_;
};

}  // namespace gpukern
