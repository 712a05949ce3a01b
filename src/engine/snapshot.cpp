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

const std::string& this_boot() {
  static const std::string id = try_read_file("/proc/sys/kernel/random/boot_id", 64).value_or("");
  return id;
}

void keep_own_headers(Dependencies& dependencies) {
  std::erase_if(dependencies, [](const Dependency& dependency) { return Roots::is_in_toolkit(dependency.path); });
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (Dependency& dependency : dependencies) {
    if (dependency.kind != PathKind::file) continue;
    dependency.identity =
        numbers.try_emplace(dependency.identity, static_cast<std::uint32_t>(numbers.size())).first->second;
  }
}

}  // namespace

std::shared_ptr<const Snapshot::Verdict> Snapshot::judge(const Digest& blob, const Roots& roots, Scope scope) {
  const Digest name = digest_of_fields("stamps", blob, roots, scope);
  const std::lock_guard lock(mutex_);
  if (const auto known = verdicts_.find(name); known != verdicts_.end()) return known->second;

  auto dependencies = cache_.read_blob<Dependencies>(blob);
  if (!dependencies) return nullptr;
  if (scope == Scope::own_headers) keep_own_headers(*dependencies);
  std::vector<Change> changes = check(*dependencies, roots, name);
  return verdicts_[name] = std::make_shared<const Verdict>(Verdict{std::move(*dependencies), std::move(changes)});
}

std::vector<Change> Snapshot::check(const Dependencies& dependencies, const Roots& roots, const Digest& memo_name) {
  StampMemo memo;
  if (dependencies.empty() || this_boot().empty()) return checker_.changes(dependencies, roots, memo);

  if (auto note = cache_.read_note<MemoNote>(memo_name); note && note->boot == this_boot())
    memo = std::move(note->stamps);
  const StampMemo before = memo;
  std::vector<Change> changes = checker_.changes(dependencies, roots, memo);
  if (memo != before && std::ranges::any_of(memo, &std::optional<Stamp>::has_value))
    cache_.write_note(memo_name, MemoNote{this_boot(), std::move(memo)});
  return changes;
}

}  // namespace gpukern
