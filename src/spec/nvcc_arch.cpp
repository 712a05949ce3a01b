#include "spec/nvcc_arch.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>

#include "spec/option_table.h"
#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

struct SortedWords {
  std::vector<std::string> others;
  std::optional<std::string> arch;  // The last one counts.
  std::vector<std::string> codes;
  std::vector<std::string> gencodes;
};

SortedWords sorted(const std::vector<std::string>& words) {
  SortedWords all;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::optional<OptionMatch> match = match_option(*word);
    const bool takes_next = match && match->needs_next_word() && word + 1 != words.end();
    if (!match || match->spec->use != OptionSpec::Use::arch) {
      all.others.push_back(*word);
      if (takes_next) all.others.push_back(*++word);
      continue;
    }
    std::string value = takes_next ? *++word : std::string(match->value.value_or(""));
    // A list may come in brackets, or in quotes that a build system has escaped.
    std::erase_if(value, [](char character) { return contains("[]\"\\", {&character, 1}); });
    if (match->spec->short_name == "arch") {
      all.arch = std::move(value);
    } else {
      (match->spec->short_name == "code" ? all.codes : all.gencodes).push_back(std::move(value));
    }
  }
  return all;
}

// nvcc compiles the source for `arch`, and makes each image of `code` from that PTX.
ArchList images_from(const std::string& arch, const std::string& code, std::string_view option) {
  const ArchList source = parse_arch_list(arch, option);
  if (source.size() != 1 || source.front().kind != ArchItem::Kind::one) {
    throw Error(ErrorKind::input, fmt::format("{} needs one architecture to compile for, not '{}'", option, arch),
                "write -gencode arch=compute_80,code=sm_80 for each, or list them with --arch");
  }
  ArchList images = parse_arch_list(code, option);
  for (const ArchItem& image : images) {
    if (image.kind == ArchItem::Kind::one && image.first == source.front().first) continue;
    const Target wanted{image.first, image.output.value_or(Output::cubin)};
    throw Error(ErrorKind::input,
                fmt::format("{} asks for '{}' from the PTX for compute_{}, and NVRTC makes code only for the "
                            "architecture that it compiles for",
                            option, code, source.front().first.name()),
                image.kind != ArchItem::Kind::one
                    ? "list the architectures with --arch"
                    : fmt::format("write -gencode arch=compute_{0},code={1} to compile for {0}, or -gencode "
                                  "arch=compute_{2},code=compute_{2} for PTX that the driver assembles",
                                  wanted.arch.name(), wanted.name(), source.front().first.name()));
  }
  return images;
}

// `value` is like "arch=compute_80,code=sm_80,compute_80".
ArchList images_of_gencode(const std::string& value) {
  std::vector<std::string> archs;
  std::vector<std::string> codes;
  std::vector<std::string>* list = &archs;
  for (std::string_view piece : split(value, ",")) {
    piece = trim(piece);
    if (consume_prefix(piece, "arch=")) list = &archs;
    if (consume_prefix(piece, "code=")) list = &codes;
    list->emplace_back(piece);
  }
  if (archs.empty() || codes.empty()) {
    throw Error(ErrorKind::input, fmt::format("-gencode '{}' needs both arch= and code=", value),
                "write it as -gencode arch=compute_80,code=sm_80");
  }
  return images_from(join(archs, ","), join(codes, ","), "-gencode");
}

// With no -code, -arch is short for a cubin and the PTX that serves later GPUs.
ArchList with_implied_ptx(const ArchList& list) {
  ArchList images;
  for (ArchItem item : list) {
    if (item.kind == ArchItem::Kind::one && item.output) {
      item.with_ptx = true;
      const Arch plain{item.first.number};
      if (item.first != plain) images.push_back({ArchItem::Kind::one, plain, plain, Output::ptx});
    } else if (item.kind != ArchItem::Kind::one && item.kind != ArchItem::Kind::range) {
      item.output = Output::cubin;
      item.with_ptx = item.kind != ArchItem::Kind::native;
    }
    images.push_back(item);
  }
  return images;
}

}  // namespace

std::vector<std::string> without_arch_options(const std::vector<std::string>& words) { return sorted(words).others; }

ArchList arch_list_among(const std::vector<std::string>& words, bool is_fat_binary) {
  const SortedWords all = sorted(words);
  ArchList list;
  const auto add = [&](const ArchList& more) { std::ranges::copy(more, std::back_inserter(list)); };
  for (const std::string& code : all.codes)
    add(all.arch ? images_from(*all.arch, code, "-code") : parse_arch_list(code, "-code"));
  if (all.arch && all.codes.empty()) {
    const ArchList named = parse_arch_list(*all.arch, "-arch");
    add(is_fat_binary ? with_implied_ptx(named) : named);
  }
  for (const std::string& gencode : all.gencodes) add(images_of_gencode(gencode));
  return list;
}

}  // namespace gpukern
