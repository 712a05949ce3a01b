#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/backend.h"
#include "backend/request.h"
#include "backend/result.h"
#include "bundle/format.h"
#include "cache/dependencies/file_view.h"

namespace gpukern {

// The items that a command works on, in a stable order. Safe to call from many threads.
class Workload {
 public:
  // An item, before anything is looked up.
  struct Subject {
    std::string name;
    Params params;
    Target target;
    std::vector<std::string> sources;  // The files that its text came from.
  };

  explicit Workload(Backend& backend, std::vector<std::string> files = {})
      : backend_(backend), files_(std::move(files)) {}
  virtual ~Workload() = default;

  Backend& backend() const { return backend_; }

  // The manifests, tuning files, recordings and bundles that it came from.
  const std::vector<std::string>& files() const { return files_; }

  virtual std::size_t size() const = 0;

  // Returns whether its items are compiled already, and so come from no cache and go to none.
  virtual bool is_precompiled() const { return false; }

  // Nothing for an item that is compiled already. The functions below go by it, unless they are overridden.
  virtual std::optional<Request> request(std::size_t index) const = 0;

  virtual Subject subject(std::size_t index) const;

  // Of each of the item's parameters.
  virtual std::vector<DeclaredType> types(std::size_t index) const;

  // Of the item's result. Null unless its kernel has been tuned.
  virtual const TuningInfo* tuning_info(std::size_t /*index*/, const Result& /*result*/) const { return nullptr; }

  // These behave as the backend's functions do.
  virtual Result look_up(std::size_t index, FileView& view) const;
  virtual Result get(std::size_t index, FileView& view) const;

 protected:
  void add_file(const std::string& path);

 private:
  Backend& backend_;
  std::vector<std::string> files_;
};

class RequestList : public Workload {
 public:
  RequestList(std::vector<Request> requests, Backend& backend) : Workload(backend), requests_(std::move(requests)) {}

  std::size_t size() const override { return requests_.size(); }
  std::optional<Request> request(std::size_t index) const override { return requests_[index]; }

 private:
  std::vector<Request> requests_;
};

}  // namespace gpukern
