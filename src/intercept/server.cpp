// The server, libgpukern-shim-server.so, answers the calls that the auditor intercepts. See intercept/interception.h.
#include <pthread.h>

#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/digest.h"
#include "base/fork.h"
#include "intercept/program.h"

namespace gpukern {
namespace {

// Holds the programs and the services of this process. It is never destroyed, as other threads and exit handlers may
// call NVRTC until the very end. A child of fork keeps the programs, and makes services of its own.
class Registry {
 public:
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void add(const RealLibrary& library, const Arguments& arguments) {
    auto program = std::make_unique<Program>(library, arguments);
    const std::lock_guard lock(mutex_);
    programs_[*std::bit_cast<Word*>(arguments[0])] = std::move(program);
  }

  void remove(Word handle) {
    const std::lock_guard lock(mutex_);
    programs_.erase(handle);
  }

  // Returns null if no known program has this handle.
  Program* find(Word handle) {
    const std::lock_guard lock(mutex_);
    const auto found = programs_.find(handle);
    return found != programs_.end() ? found->second.get() : nullptr;
  }

  // A path alone does not tell: a program may unload an NVRTC, and then load another build from the same path.
  Service& service_for(const RealLibrary& library) {
    const std::string path = library.path.data();
    const std::string build_id = to_hex(library.build_id);
    const std::lock_guard lock(mutex_);
    return services_[{path, build_id}].get(path, build_id);
  }

 private:
  Registry() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  std::map<Word, std::unique_ptr<Program>> programs_;
  std::map<std::pair<std::string, std::string>, PerProcess<Service>> services_;
};

Word serve(const RealLibrary& library, const RealFunction& function, const Arguments& arguments) {
  Registry& registry = Registry::instance();
  const std::string_view name = function.name;
  if (name == "nvrtcCreateProgram") {
    const Word result = function(arguments);
    if (static_cast<nvrtcResult>(result) == NVRTC_SUCCESS) registry.add(library, arguments);
    return result;
  }
  if (name == "nvrtcDestroyProgram") {
    // The program is forgotten first, since another thread may be given the same handle at once.
    if (arguments[0] != 0) registry.remove(*std::bit_cast<Word*>(arguments[0]));
    return function(arguments);
  }
  Program* const program = registry.find(arguments[0]);
  if (program != nullptr) return program->serve(function, arguments, registry.service_for(library));
  // cuDNN makes its programs with an undocumented function. Their compiles must still be counted, or refused.
  if (name == "nvrtcCompileProgram" && arguments[0] != 0) {
    const Service::Response answer =
        registry.service_for(library).pass_on("a program", "it was not made by nvrtcCreateProgram");
    if (!answer.refusal.empty()) return NVRTC_ERROR_COMPILATION;
  }
  return function(arguments);
}

// NVRTC may call its own exported functions, and those calls are not the program's.
thread_local bool is_serving = false;

}  // namespace
}  // namespace gpukern

extern "C" [[gnu::visibility("default")]] gpukern::Word gpukern_serve_nvrtc(const gpukern::RealLibrary& library,
                                                                            const gpukern::RealFunction& function,
                                                                            const gpukern::Arguments& arguments) {
  using namespace gpukern;
  if (std::exchange(is_serving, true)) return function(arguments);
  Word result = NVRTC_ERROR_INTERNAL_ERROR;
  try {
    result = serve(library, function, arguments);
  } catch (const std::bad_alloc&) {
    result = NVRTC_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception&) {
    result = NVRTC_ERROR_INTERNAL_ERROR;
  }
  is_serving = false;
  return result;
}
