#include "engine/client.h"

#include "driver/device.h"

namespace gpukern {
namespace {

// Nobody edits a toolkit's headers under a running program, and without a compiler they have no place on this machine.
bool still_answers(const Result& result, const Query& query, const FileSystem& files, StampMemo& memo) {
  if (query.bundle() != nullptr) return true;
  const auto request = query.request_if_built(result.target);
  return request && Keys::of(*request).for_output(result.target.output) == result.key &&
         Checker(files).changes(own_headers_of(*result.dependencies), result.roots, memo).empty();
}

}  // namespace

Client::Client(const Settings& settings, const Log& log)
    : log_(log), backend_(settings, [this](const std::string& text) {
        if (log_) log_(Level::warning, text);
      }) {}

Result Client::get(const Query& query, Target target) {
  return counted([&] { return answer(backend_, query, target); });
}

std::shared_ptr<const LoadedModule> Client::load(const Query& query, ContextHandle context) {
  const Platform platform{context.arch(), driver_release()};
  Slot& slot = slot_for(identity_of(query, platform), context);
  const std::lock_guard lock(slot.mutex);
  if (!slot.modules.empty() && still_answers(slot.modules.back()->result(), query, backend_.files, slot.memo))
    return slot.modules.back();

  Result result = counted([&] { return answer(backend_, query, platform); });
  slot.modules.push_back(std::make_shared<const LoadedModule>(std::move(result), context));
  slot.memo.clear();
  increment(Counter::modules);
  return slot.modules.back();
}

ContextHandle Client::primary_context(int device) {
  // Retained afresh each time, which also revives one that the application has reset.
  const PrimaryContext now(device);
  const std::lock_guard lock(mutex_);
  primary_contexts_.try_emplace(device, device);
  return now.handle();
}

Result Client::counted(const std::function<Result()>& produce) {
  try {
    Result result = produce();
    result.require_image();
    increment(result.status == Status::hit ? Counter::hits : Counter::compiles);
    if (log_) log_(Level::info, result.outcome(/*with_reason=*/true));
    return result;
  } catch (const Error& error) {
    increment(error.kind() == ErrorKind::miss ? Counter::misses : Counter::failures);
    throw;
  }
}

Client::Slot& Client::slot_for(const Digest& identity, ContextHandle context) {
  const std::lock_guard lock(mutex_);
  return slots_[{context.id, identity}];
}

}  // namespace gpukern
