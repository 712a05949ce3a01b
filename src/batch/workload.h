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

// The items that a command works on, in a stable order. It is safe to call from many threads.
class Workload {
 public:
  // What is known about an item before it is looked up.
  struct Subject {
    std::string name;
    Params params;
    Target target;
    std::vector<std::string> sources;  // Its text came from these files.
  };

  explicit Workload(Backend& backend, std::vector<std::string> files = {})
      : backend_(backend), files_(std::move(files)) {}
  virtual ~Workload() = default;

  Backend& backend() const { return backend_; }

  // Returns the manifests, tuning files, recordings and bundles that the workload came from.
  const std::vector<std::string>& files() const { return files_; }

  virtual std::size_t size() const = 0;

  // Returns whether its items are compiled already, and so come from no cache and go to none.
  virtual bool is_precompiled() const { return false; }

  // Returns the item's request, or nothing if it is compiled already. The functions below use this, unless they are
  // overridden.
  virtual std::optional<Request> request(std::size_t index) const = 0;

  virtual Subject subject(std::size_t index) const;

  // Returns the declared type of each of the item's parameters.
  virtual std::vector<DeclaredType> types(std::size_t index) const;

  // Returns what tuning says about the item's result, or null if its kernel has not been tuned.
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

// A workload of requests that have been built already.
class RequestList : public Workload {
 public:
  RequestList(std::vector<Request> requests, Backend& backend) : Workload(backend), requests_(std::move(requests)) {}

  std::size_t size() const override { return requests_.size(); }
  std::optional<Request> request(std::size_t index) const override { return requests_[index]; }

 private:
  std::vector<Request> requests_;
};

}  // namespace gpukern
