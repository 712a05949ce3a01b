#include "batch/workload.h"

namespace gpukern {

Workload::Subject Workload::subject(std::size_t index) const {
  const Request asked = request(index).value();
  return {asked.origin.name, asked.origin.params, asked.target, asked.origin.paths()};
}

std::vector<DeclaredType> Workload::types(std::size_t index) const {
  return std::vector<DeclaredType>(subject(index).params.size());
}

Result Workload::look_up(std::size_t index, FileView& view) const {
  return backend_.look_up(request(index).value(), view);
}

Result Workload::get(std::size_t index, FileView& view) const { return backend_.get(request(index).value(), view); }

void Workload::add_file(const std::string& path) { files_.push_back(path); }

}  // namespace gpukern
