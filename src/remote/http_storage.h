#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "remote/http_client.h"
#include "store/storage.h"

namespace gpukern {

// The files of a DiskStorage, under the same paths on a server that has GET and PUT. It has no listing and no locks.
class HttpStorage : public Storage {
 public:
  // Told why a file could not be read, unless it is just absent.
  using Complaint = std::function<void(const std::string& reason)>;

  HttpStorage(Endpoint endpoint, Timeouts timeouts, Complaint complain)
      : client_(std::move(endpoint), timeouts), complain_(std::move(complain)) {}

  std::optional<std::string> get(Shelf shelf, const Digest& name) const override;
  void put(Shelf shelf, const Digest& name, std::string_view bytes) override;
  std::vector<StoredFile> list(Shelf /*shelf*/, std::string_view /*hex_prefix*/) const override { return {}; }
  Lock lock(const Digest& /*name*/, Seconds /*patience*/) override { return Lock(); }

 private:
  struct Upload {
    std::mutex mutex;
    bool is_done = false;
  };

  std::shared_ptr<Upload> upload_of(const Digest& blob);
  Reply exchange(Shelf shelf, const Digest& name, std::optional<std::string_view> upload) const;

  mutable HttpClient client_;
  Complaint complain_;

  std::mutex mutex_;
  std::map<Digest, std::weak_ptr<Upload>> uploads_;
};

}  // namespace gpukern
