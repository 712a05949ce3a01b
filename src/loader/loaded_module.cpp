#include "loader/loaded_module.h"

#include "backend/result.h"

namespace gpukern {

LoadedModule::LoadedModule(Result result, ContextHandle context) : result_(std::move(result)), context_(context) {
  const std::optional<std::string> with_options = ptx_with_its_options(result_);
  const ContextScope scope(context);
  try {
    module_.emplace(with_options ? *with_options : result_.image());
  } catch (const Error& error) {
    throw Error(error.kind(), result_.label() + ": " + error.cause(), error.fix());
  }
}

LoadedModule::~LoadedModule() {
  // A context that was destroyed took its modules with it.
  if (!context_.is_alive()) {
    module_->abandon();
    return;
  }
  try {
    const ContextScope scope(context_);
    module_.reset();
  } catch (const Error&) {
    module_->abandon();
  }
}

Function LoadedModule::function(const std::string& name, std::size_t dynamic_shared_bytes) const {
  const ContextScope scope(context_);
  const Function function = module_->function(result_.kernel_called(name).name);
  if (dynamic_shared_bytes > 0) {
    const std::lock_guard lock(allowance_mutex_);
    function.allow_shared_bytes(dynamic_shared_bytes);
  }
  return function;
}

}  // namespace gpukern
