#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace gpukern {

// Passes warnings on to whoever shows them, each only once. It is safe to call from many threads.
class Warnings {
 public:
  using Listener = std::function<void(const std::string&)>;

  explicit Warnings(Listener listener) : listener_(std::move(listener)) {}

  void warn(const std::string& text) { warn_about(text, text); }

  // Passes on only the first warning about `topic`. This is for one fault that shows in many texts, as a broken cache
  // does with each file's name.
  void warn_about(const std::string& topic, const std::string& text) {
    if (is_new(topic)) listener_(text);
  }

 private:
  bool is_new(const std::string& topic) {
    const std::lock_guard lock(mutex_);
    return topics_.insert(topic).second;
  }

  Listener listener_;
  std::mutex mutex_;
  std::set<std::string> topics_;
};

}  // namespace gpukern
