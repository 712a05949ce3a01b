#include "tune/search/build_queue.h"

#include "exec/capacity.h"

namespace gpukern {

BuildQueue::BuildQueue(const WorkerSettings& settings, Build build)
    : build_(std::move(build)), jobserver_(settings.makeflags), most_threads_(jobs_at_once(settings)) {}

BuildQueue::~BuildQueue() { clear(); }

void BuildQueue::start(std::size_t variant) {
  if (builds_.contains(variant)) return;
  std::packaged_task<Result()> build([this, variant] {
    const std::lock_guard job(jobserver_);
    return build_(variant);
  });
  builds_[variant] = build.get_future().share();
  if (threads_.size() < most_threads_) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  const std::lock_guard lock(mutex_);
  waiting_.emplace_back(variant, std::move(build));
  has_work_.notify_one();
}

void BuildQueue::clear() {
  const std::lock_guard lock(mutex_);
  for (const auto& build : waiting_) builds_.erase(build.first);
  waiting_.clear();
}

void BuildQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    std::packaged_task<Result()> build = std::move(waiting_.front().second);
    waiting_.pop_front();
    lock.unlock();
    build();
    lock.lock();
  }
}

}  // namespace gpukern
