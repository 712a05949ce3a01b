#include "batch/workload.h"

namespace gpukern {

Workload::Subject Workload::subject(std::size_t index) const {
  const Request asked = request(index).value();
  return {asked.origin.name, asked.origin.params, asked.target, asked.origin.paths(),
          asked.verbatim && asked.verbatim->lto};
}

std::vector<DeclaredType> Workload::types(std::size_t index) const {
  return std::vector<DeclaredType>(subject(index).params.size());
}

Result Workload::look_up(std::size_t index, Snapshot& snapshot) const {
  return engine_.look_up(request(index).value(), snapshot);
}

Result Workload::get(std::size_t index, Snapshot& snapshot) const {
  return engine_.get(request(index).value(), snapshot);
}

void Workload::add_file(const std::string& path) { files_.push_back(path); }

}  // namespace gpukern
