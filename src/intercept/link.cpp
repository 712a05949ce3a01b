#include "intercept/link.h"

#include <algorithm>
#include <bit>

#include "base/files.h"
#include "base/strings.h"
#include "intercept/c_strings.h"
#include "tools/jitlink/link.h"
#include "tools/jitlink/options.h"

namespace gpukern {
namespace {

using jitlink::kSuccess;

constexpr const char* kHasErrors = "it has errors";

bool is_about_log(std::string_view function) { return function.ends_with("Log") || function.ends_with("LogSize"); }

}  // namespace

Link::Link(const RealFunction& create, const Arguments& arguments, LinkService& service, Word& result) {
  const auto words = strings_at(arguments[2], arguments[1]);
  std::vector<std::string> options;
  if (words) options.assign(words->begin(), words->end());
  try {
    action_ = service.begin(options);
    trail_ = jitlink::start_of_trail(action_, service.toolchain().identity);
    // What the library has in a cache of its own must not get into gpukern's. The first releases have no such cache.
    if (std::ranges::count(options, jitlink::kNoCacheOption) == 0) options.emplace_back(jitlink::kNoCacheOption);
    if (service.library().create(handle_, options) == kSuccess) {
      *std::bit_cast<jitlink::Handle*>(arguments[0]) = handle_;
      result = kSuccess;
      return;
    }
    if (handle_ != nullptr) service.library().destroy(handle_);
  } catch (const Error& error) {
    only_real_because_ = error.cause();
  }
  result = create(arguments);
  handle_ = *std::bit_cast<jitlink::Handle*>(arguments[0]);
}

Word Link::serve(const RealFunction& function, const Arguments& arguments, LinkService& service) {
  const std::string_view name = jitlink::plain_name_of(function.name);
  const bool wants_size = name.ends_with("Size");
  const auto bytes = product(name.substr(0, name.size() - (wants_size ? 4 : 0)));
  if (bytes && arguments[1] != 0) {
    if (wants_size) {
      *std::bit_cast<std::size_t*>(arguments[1]) = bytes->size();
    } else {
      std::ranges::copy(*bytes, std::bit_cast<char*>(arguments[1]));
    }
    return kSuccess;
  }

  const bool is_answered = response_.outcome || !response_.refusal.empty();
  if (!is_answered && (name == "nvJitLinkAddData" || name == "nvJitLinkAddFile"))
    return add(function, arguments, service);
  if (!is_answered && name == "nvJitLinkComplete") return complete(function, arguments, service);
  if (is_about_log(name)) {
    if (!is_answered && give_inputs(service) != kSuccess) only_real_because_ = kHasErrors;
    return function(arguments);
  }
  if (!response_.refusal.empty()) return jitlink::kInternalError;
  const int result = leave_to_library("the program calls " + std::string(name), service);
  return result == kSuccess ? function(arguments) : result;
}

Word Link::add(const RealFunction& function, const Arguments& arguments, LinkService& service) {
  const auto type = jitlink::input_type_numbered(static_cast<int>(arguments[1]));
  const auto input = type && only_real_because_.empty() ? input_of(function, arguments) : std::nullopt;
  if (!type || !input) {
    const int result = leave_to_library("an input is too large, or names other files, or cannot be read", service);
    return result == kSuccess ? function(arguments) : result;
  }
  bytes_ += input->content.size();
  jitlink::add_input(action_, *type, input->name, input->content);
  trail_ = jitlink::longer_trail(trail_, *type, action_.inputs.back().content);
  if (service.may_put_off(trail_)) return kSuccess;
  const int result = give_inputs(service);
  if (result != kSuccess) only_real_because_ = kHasErrors;
  return result;
}

// Returns nothing for an input that only the real library can deal with.
std::optional<InputFile> Link::input_of(const RealFunction& function, const Arguments& arguments) const {
  const auto* const first = std::bit_cast<const char*>(arguments[2]);
  const std::uint64_t room = jitlink::kMaxLinkBytes - bytes_;
  std::optional<InputFile> input;
  if (first != nullptr && contains(function.name, "AddFile")) {
    if (auto bytes = try_read_file(first, room)) input = {first, std::move(*bytes)};
  } else if (first != nullptr && arguments[3] <= room) {
    const auto* const name = std::bit_cast<const char*>(arguments[4]);
    input = {name != nullptr ? name : "", {first, arguments[3]}};
  }
  return input && !input->content.empty() && !jitlink::is_thin_archive(input->content) ? input : std::nullopt;
}

Word Link::complete(const RealFunction& function, const Arguments& arguments, LinkService& service) {
  std::optional<int> result;
  const auto link_here = [&] {
    const int late_error = give_inputs(service);
    result = late_error != kSuccess ? late_error : static_cast<int>(function(arguments));
    if (result != kSuccess) return Outcome{.failure = Failure{}};
    return jitlink::outcome_of_call(service.library(), handle_, action_);
  };
  if (action_.inputs.empty() && only_real_because_.empty()) only_real_because_ = "it has no inputs";
  response_ = only_real_because_.empty() ? service.link(action_, link_here)
                                         : service.pass_on(label_of_link(action_), only_real_because_);
  if (response_.outcome) return kSuccess;
  if (!response_.refusal.empty()) return jitlink::kInternalError;
  if (!result) link_here();
  only_real_because_ = "it is completed a second time";
  return result.value_or(jitlink::kInternalError);
}

// Returns the bytes that the function `name` copies out, or nothing if the real library has the right answer.
std::optional<std::string_view> Link::product(std::string_view name) const {
  if (name == "nvJitLinkGetErrorLog" && !response_.refusal.empty()) return with_nul(response_.refusal);
  if (!response_.outcome) return std::nullopt;
  const Output& output = response_.outcome->output;
  if (name == "nvJitLinkGetInfoLog" && !output.log.empty()) return with_nul(output.log);
  if (name == "nvJitLinkGetLinkedCubin" && output.kind == OutputKind::cubin) return output.image;
  if (name == "nvJitLinkGetLinkedPtx" && output.kind == OutputKind::ptx) return with_nul(output.image);
  return std::nullopt;
}

// Gives the real library the inputs that it lacks. Returns the first error.
int Link::give_inputs(LinkService& service) {
  const std::vector<jitlink::InputType> types = jitlink::types_of(action_);
  int first_error = kSuccess;
  for (; given_ < types.size(); ++given_) {
    const int result = service.library().add(handle_, types[given_], action_.inputs[given_]);
    if (first_error == kSuccess) first_error = result;
  }
  return first_error;
}

// Has the real library do all that it has missed. Returns an error if that fails, or if it would be a forbidden link.
int Link::leave_to_library(const std::string& reason, LinkService& service) {
  if (only_real_because_.empty()) only_real_because_ = reason;
  if (!response_.outcome) return give_inputs(service);
  if (!service.pass_on(label_of_link(action_), reason).refusal.empty()) return jitlink::kInternalError;
  response_ = {};
  const int result = give_inputs(service);
  return result == kSuccess ? service.library().complete(handle_) : result;
}

}  // namespace gpukern
