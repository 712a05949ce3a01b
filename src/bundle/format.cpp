#include "bundle/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"
#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

// Keeps all that C would tell apart: 2 from 2.0 and 2u, and 0.1 from 0.1f.
std::string canonical_number(std::string_view text) {
  const std::string lowered = lower_case(trim(text));
  const Value value = Value::untyped(lowered);
  if (!value.number) return std::string(trim(text));
  const bool is_integer = parse_c_integer(lowered).has_value();
  const std::string suffix = lowered.substr(lowered.find_last_not_of(is_integer ? "ul" : "f") + 1);
  // Above INT_MAX, the type of a C literal also depends on its base.
  if (is_integer && *value.number > 0x7fffffff) return std::string(trim(text));
  return fmt::format("{} {:a} {}", is_integer, *value.number, suffix);
}

std::string canonical_array(std::string_view text) {
  if (contains(text, "\"") || contains(text, "'")) return std::string(text);
  std::string canonical;
  for (std::size_t end = 0; (end = text.find_first_of("[]{},")) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    canonical += canonical_number(text.substr(0, end));
    canonical += text[end] == '[' ? '{' : text[end] == ']' ? '}' : text[end];
  }
  return canonical.append(trim(text));
}

std::string canonical_value(const std::string& text, DeclaredType type) {
  const std::string filled = type ? Value::untyped(text).converted_to(*type).text : text;
  if (type == ValueType::integer || type == ValueType::real) return canonical_number(filled);
  const bool is_array = type ? type == ValueType::array : filled.starts_with('{') || filled.starts_with('[');
  return is_array ? canonical_array(filled) : filled;
}

}  // namespace

const TuningInfo* BundledVariant::tuning_info_on(Arch arch) const {
  const auto found = std::ranges::find(tuning_infos, arch.number, &TuningInfo::arch);
  return found != tuning_infos.end() ? &*found : nullptr;
}

const BundledImage* BundledVariant::twin_of(const BundledImage& image) const {
  if (image.target.output != OutputKind::ptx && image.target.output != OutputKind::cubin) return nullptr;
  const Target other{image.target.arch, image.target.output == OutputKind::ptx ? OutputKind::cubin : OutputKind::ptx};
  const auto twin = std::ranges::find(images, other, &BundledImage::target);
  const bool is_twin = twin != images.end() && twin->dependencies == image.dependencies &&
                       twin->provenance.toolchain == image.provenance.toolchain;
  return is_twin ? &*twin : nullptr;
}

bool BundledVariant::is_built_for(int arch_number) const {
  return std::ranges::any_of(images,
                             [&](const BundledImage& image) { return image.target.arch.number == arch_number; });
}

bool means_the_same(const std::string& asked, const std::string& bundled, DeclaredType type) {
  try {
    return asked == bundled || canonical_value(asked, type) == canonical_value(bundled, type);
  } catch (const Error&) {
    return false;
  }
}

std::string seal_row(std::string_view key, std::string_view payload) {
  return encode(digest_of_fields(key, payload)).append(payload);
}

}  // namespace gpukern
