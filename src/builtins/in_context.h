#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "gpu/driver/context.h"

namespace gpukern {

// Owns an object that holds resources of a context. It makes and destroys the object with that context current.
template <typename Object>
class InContext {
 public:
  template <typename... Arguments>
  explicit InContext(ContextHandle context, Arguments&&... arguments) : context_(context) {
    const ContextScope scope(context_);
    object_ = std::make_unique<Object>(std::forward<Arguments>(arguments)...);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

  ~InContext() {
    std::optional<ContextScope> scope;
    try {
      if (context_.is_alive()) scope.emplace(context_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is as good as gone.
    }
    // A destroyed context took its memory with it. The addresses may have been reused since, so they must not be freed.
    if (!scope) std::ignore = object_.release();
    object_.reset();
  }

  Object* operator->() const { return object_.get(); }

 private:
  ContextHandle context_;
  std::unique_ptr<Object> object_;
};

}  // namespace gpukern
