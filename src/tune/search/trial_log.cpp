#include "tune/search/trial_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/units.h"

namespace gpukern {
namespace {

using Payload = std::pair<Digest, Screening>;

std::string record_of(const Payload& payload) { return framed(encode(digest_of_fields(payload), payload)); }

std::map<Digest, Screening> read_records(std::string_view bytes) {
  std::map<Digest, Screening> records;
  while (const auto frame = take_frame(bytes)) {
    const auto record = decode<std::pair<Digest, Payload>>(*frame);
    if (!record || record->first != digest_of_fields(record->second)) break;
    records.insert(record->second);
  }
  return records;
}

}  // namespace

TrialLog::TrialLog(std::string path, bool resumes, Warnings& warnings) : path_(std::move(path)) {
  if (path_.empty()) return;
  if (resumes) earlier_ = read_records(try_read_file(path_, kGibibyte).value_or(""));
  try {
    std::string whole_records;
    for (const auto& payload : earlier_) whole_records += record_of(payload);
    replace_file(path_, whole_records, ErrorKind::machine);
    file_ = Descriptor::open(path_, O_WRONLY | O_APPEND);
  } catch (const Error& error) {
    warnings.warn("an interrupted tune will have to start over: " + error.cause());
  }
}

std::optional<Screening> TrialLog::find(const Digest& trial) const {
  const auto found = earlier_.find(trial);
  return found != earlier_.end() ? std::optional(found->second) : std::nullopt;
}

void TrialLog::add(const Digest& trial, const Screening& screening) {
  if (file_ && !file_.write_all(record_of({trial, screening}))) file_.close();
}

void TrialLog::remove() { ::unlink(path_.c_str()); }

}  // namespace gpukern
