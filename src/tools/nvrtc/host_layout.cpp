#include "tools/nvrtc/host_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "base/strings.h"
#include "tools/nvrtc/debug_info.h"
#include "tools/nvrtc/log/advice.h"

namespace gpukern::nvrtc {
namespace {

using Tag = DebugEntry::Tag;

constexpr std::string_view kMark = "__unlike_host";

// Each of these has the host's layout by itself. But libcu++ builds them from other empty bases, so they may be padded
// in another way inside one another, and may lend another part of their padding to a derived class.
std::string_view wrapper_called(const DebugEntry& type) {
  for (const std::string_view name : {"optional", "variant", "expected"}) {
    const std::size_t mangled = type.name.find(fmt::format("{}{}I", name.size(), name));
    const bool is_mangled = is_listed(type.name, "_ZN4cuda3std* __SO__N4cuda3std*") && mangled < type.name.find('I');
    if (type.tag != Tag::alias && (is_mangled || type.name.starts_with(fmt::format("{}<", name)))) return name;
  }
  return "";
}

class LayoutCheck {
 public:
  explicit LayoutCheck(const Output& ptx) : entries_(read_debug_info(ptx.image)) {
    for (const Kernel& kernel : ptx.kernels) unseen_kernels_.insert(kernel.name);
  }

  std::optional<Failure> run() {
    for (const auto& [offset, function] : entries_) {
      if (function.tag != Tag::function || unseen_kernels_.erase(function.symbol) == 0) continue;
      for (const std::uint64_t child : function.children) {
        const DebugEntry& parameter = entries_.at(child);
        if (parameter.tag != Tag::parameter) continue;
        const std::string which = parameter.name.empty() ? "a parameter" : "the parameter " + parameter.name;
        if (auto refusal = check(parameter, fmt::format("{} of {}", which, function.name))) return refusal;
      }
    }
    if (!unseen_kernels_.empty()) {
      throw Error(ErrorKind::kernel, "its debug information leaves out " + *unseen_kernels_.begin(), "");
    }
    for (const std::uint64_t child : entries_.begin()->second.children) {
      const DebugEntry& variable = entries_.at(child);
      if (variable.tag != Tag::variable || variable.is_in_shared_memory || is_constant(variable)) continue;
      if (auto refusal = check(variable, "the variable " + variable.name)) return refusal;
    }
    return std::nullopt;
  }

 private:
  struct Visit {
    std::uint64_t type = 0;
    bool is_wrapped = false;  // It lies inside one of the types of wrapper_called().
    bool is_base = false;

    auto operator<=>(const Visit&) const = default;
  };

  bool is_constant(const DebugEntry& variable) const {
    const auto type = entries_.find(variable.type);
    return type != entries_.end() && type->second.tag == Tag::const_type;
  }

  std::optional<Failure> check(const DebugEntry& declaration, const std::string& subject) {
    for (std::vector<Visit> waiting{{declaration.type}}; !waiting.empty();) {
      const Visit visit = waiting.back();
      waiting.pop_back();
      const auto found = entries_.find(visit.type);
      if (found == entries_.end() || !seen_.insert(visit).second) continue;
      const DebugEntry& type = found->second;
      if (type.tag == Tag::function_type) continue;
      // An alias may be named after a choice that went against the mark.
      if (type.tag != Tag::alias && contains(type.name, kMark))
        return refusal(subject, marked_class(type.name.substr(type.name.find(kMark))), "in it");
      const std::string_view wrapper = wrapper_called(type);
      if (!wrapper.empty() && (visit.is_wrapped || visit.is_base))
        return refusal(subject, wrapper, visit.is_base ? "as a base class" : "inside another such type");

      add_parts(visit, type, waiting);
    }
    return std::nullopt;
  }

  void add_parts(const Visit& visit, const DebugEntry& type, std::vector<Visit>& waiting) const {
    const bool leads_away = type.tag == Tag::pointer || type.tag == Tag::reference;
    waiting.push_back(leads_away ? Visit{type.type} : Visit{type.type, visit.is_wrapped, visit.is_base});
    for (const std::uint64_t child : type.children) {
      const DebugEntry& part = entries_.at(child);
      // NVRTC describes a base class as a member with this prefix.
      const bool is_base = part.tag == Tag::base_class || part.name.starts_with("__b_");
      if (part.tag == Tag::member || is_base)
        waiting.push_back({part.type, visit.is_wrapped || !wrapper_called(type).empty(), is_base});
    }
  }

  // The class that is marked is the first one that the mark's name holds.
  static std::string_view marked_class(std::string_view mark) {
    return std::ranges::min(std::array{"tuple", "atomic", "bitset"}, {},
                            [&](const char* each) { return mark.find(each); });
  }

  static Failure refusal(const std::string& subject, std::string_view name, std::string_view place) {
    return {ErrorKind::kernel,
            fmt::format("{} has a std::{} {}, which the host lays out in another way than NVRTC", subject, name, place),
            fmt::format("{}; or use cuda::std::{} on both sides", kUseNvcc, name)};
  }

  DebugInfo entries_;
  std::set<std::string> unseen_kernels_;
  std::set<Visit> seen_;
};

Failure doubt(std::string_view reason) {
  return {ErrorKind::kernel,
          fmt::format("gpukern cannot tell whether its kernels' parameters have the host's layout, as {}", reason),
          std::string(kUseNvcc)};
}

}  // namespace

Action with_debug_info(Action action) {
  action.target.output = OutputKind::ptx;
  // Optimisation would leave declarations out, and -G brings warnings of its own.
  std::erase_if(action.options, [](std::string_view option) {
    return is_among(split(option, "=").front(),
                    {"--device-debug", "--generate-line-info", "--dopt", "--Ofast-compile", "--disable-warnings"}) ||
           contains(option, "promote_warnings");
  });
  action.options.insert(action.options.end(), {"--device-debug", "--disable-warnings"});
  return action;
}

std::optional<Failure> refusal_of_layouts(const Outcome& with_debug_info) {
  if (const auto& failure = with_debug_info.failure) {
    return failure->cause.empty() ? doubt("it does not compile with -G") : failure;
  }
  // With no code and no data there is no debug information either.
  if (with_debug_info.output.kernels.empty() && !contains(with_debug_info.output.image, ".debug_info\n")) {
    return std::nullopt;
  }
  try {
    return LayoutCheck(with_debug_info.output).run();
  } catch (const Error& error) {
    return doubt(error.cause());
  }
}

}  // namespace gpukern::nvrtc
