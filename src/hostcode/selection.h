#pragma once

#include <unordered_map>
#include <vector>

#include "hostcode/skeleton.h"

namespace gpukern::hostcode {

// Why a declaration stays.
enum class Purpose {
  none,      // It goes.
  skeleton,  // Only skeletons need it, so what the device has not got may be masked.
  device,    // Device code needs it as it is.
};

// What stays: all that is marked for the device, the skeletons of the host code that instantiates kernels, and
// whatever those name, in turn. Host code that nothing here needs is never looked at closely, so it may hold anything.
class Selection {
 public:
  Selection(const Program& program, const Launchers& launchers);

  Purpose purpose_of(std::size_t declaration) const { return purposes_[declaration]; }

  // Null unless the declaration stays as a skeleton.
  const Skeleton* skeleton(std::size_t declaration) const;

 private:
  void add_root(std::size_t index);
  void name_declaration(std::size_t index, Purpose purpose);
  void visit(std::size_t index);
  Purpose wanted(std::size_t index) const;
  Purpose wanted_function(std::size_t index, Purpose named) const;
  bool is_portable(const Declaration& function) const;
  bool needs_stub(const Declaration& function) const;
  Purpose wanted_instantiation(std::string_view class_name) const;
  Purpose wanted_data(const Declaration& declaration, Purpose named) const;
  Purpose wanted_member(const Declaration& declaration, Purpose named) const;
  void need_parts(std::size_t index, Purpose purpose);
  void need(Range range, Purpose purpose);
  void need(std::string_view name, Purpose purpose);
  Purpose need_for(std::string_view name) const;

  const Program& program_;
  const Tokens& tokens_;
  const Launchers& launchers_;
  std::vector<Purpose> purposes_;
  std::vector<Purpose> named_;  // For each declaration, the highest need for any of its names.
  std::unordered_map<std::string_view, Purpose> needs_;
  NameSet skeleton_needs_;  // Only these bring back a host function.
  std::unordered_map<std::size_t, Skeleton> skeletons_;
  std::vector<std::size_t> pending_;
};

}  // namespace gpukern::hostcode
