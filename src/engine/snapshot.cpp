#include "engine/snapshot.h"

#include <algorithm>

#include "util/files.h"

namespace gpukern {
namespace {

// A stamp means something only to the running kernel that gave it, and a cache may be shared or copied.
struct MemoNote {
  std::string boot;
  StampMemo stamps;

  static auto fields(auto& self) { return std::tie(self.boot, self.stamps); }
};

}  // namespace

std::shared_ptr<const Snapshot::Verdict> Snapshot::judge(const Cache& source, const Digest& blob, const Roots& roots,
                                                         Scope scope) {
  const Digest name = digest_of_fields("stamps", blob, roots, scope);
  // A verdict vouches for its blob too, which one source may have and another lack.
  const std::pair subject{&source, name};
  std::unique_lock lock(mutex_);
  if (const auto known = verdicts_.find(subject); known != verdicts_.end()) return known->second;

  lock.unlock();  // Reads from a remote must overlap.
  auto dependencies = source.read_blob<Dependencies>(blob);
  if (!dependencies) return nullptr;
  lock.lock();
  if (const auto known = verdicts_.find(subject); known != verdicts_.end()) return known->second;
  std::vector<Change> changes = scope == Scope::own_headers ? check(own_headers_of(*dependencies), roots, name)
                                                            : check(*dependencies, roots, name);
  return verdicts_[subject] = std::make_shared<const Verdict>(Verdict{std::move(*dependencies), std::move(changes)});
}

std::vector<Change> Snapshot::check(const Dependencies& dependencies, const Roots& roots, const Digest& memo_name) {
  StampMemo memo;
  const std::string boot =
      dependencies.empty() ? "" : try_read_file("/proc/sys/kernel/random/boot_id", 64).value_or("");
  if (boot.empty()) return checker_.changes(dependencies, roots, memo);

  if (auto note = cache_.read_note<MemoNote>(memo_name); note && note->boot == boot) memo = std::move(note->stamps);
  const StampMemo before = memo;
  std::vector<Change> changes = checker_.changes(dependencies, roots, memo);
  if (memo != before && std::ranges::any_of(memo, &std::optional<Stamp>::has_value))
    cache_.write_note(memo_name, MemoNote{boot, std::move(memo)});
  return changes;
}

}  // namespace gpukern
