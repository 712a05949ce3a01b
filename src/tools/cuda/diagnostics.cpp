#include "tools/cuda/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/paths.h"
#include "base/strings.h"
#include "cache/dependencies/file_system.h"
#include "tools/cuda/log.h"
#include "tools/cuda/options/assembler_options.h"

namespace gpukern {
namespace {

// A file that the compiler named.
struct NamedFile {
  std::string shown_path;
  OriginFile content;
  std::vector<std::string_view> lines;
};

// CUDA 12.9 is used for the oldest architectures because later releases drop them, so it need not warn of that.
bool is_noise(std::string_view line) {
  return line.starts_with("nvrtc: warning: Architectures prior to ") ||
         line.starts_with("nvcc warning : Support for offline compilation for architectures prior to ") ||
         contains(line, " detected in the compilation of ") ||
         line.starts_with("Remark: The warnings can be suppressed") || line == "Compilation terminated.";
}

// The assembler counts lines of PTX, which differ between architectures and mean nothing to the user.
std::string without_ptx_line(const std::string& headline) {
  const std::size_t start = headline.starts_with("ptxas ") ? headline.find(", line ") : std::string::npos;
  const std::size_t end = headline.find(';', start);
  return end == std::string::npos ? headline : headline.substr(0, start) + headline.substr(end);
}

class LogReader {
 public:
  LogReader(const Action& action, const Roots& roots, Quoting quoting)
      : action_(action), roots_(roots), quoting_(quoting) {}

  Diagnostic read(const LogMessage& message) {
    const auto& [lines, place, statement] = message;
    std::string headline = in_users_terms(statement);
    if (place) {
      const NamedFile& file = file_named(place->file);
      headline = fmt::format("{}({}): {}", file.shown_path, file.content.original_line(place->line), headline);
    }

    Diagnostic diagnostic{without_ptx_line(headline), headline + "\n", headline + "\n"};
    // The host compiler's messages have no quotation of their own.
    if (place && quoting_ == Quoting::preprocessed && !message.is_quotation(1))
      diagnostic.with_source += source_around(*place, "", "").value_or("");
    for (std::size_t i = 1; i < lines.size(); ++i) {
      if (!message.is_quotation(i)) {
        const std::string line = in_users_terms(lines[i]) + "\n";
        diagnostic.text += line;
        if (!lines[i].empty()) diagnostic.with_source += line;
        continue;
      }
      const std::string quotation = fmt::format("{}\n{}\n", lines[i], lines[i + 1]);
      diagnostic.text += quotation;
      diagnostic.with_source +=
          (place ? source_around(*place, lines[i], lines[i + 1]) : std::nullopt).value_or(quotation);
      ++i;
    }
    // A note goes with the message before it.
    if (!statement.starts_with("note")) is_hidden_ = is_noise(headline) || is_beyond_the_user(message);
    if (is_hidden_) diagnostic.with_source.clear();
    return diagnostic;
  }

 private:
  // The user can do nothing about a warning inside the toolkit. A macro that breaks NVRTC's own header gives up to a
  // hundred errors there, of which the first says it all.
  bool is_beyond_the_user(const LogMessage& message) {
    if (!message.place) return false;
    if (message.place->file == kNvrtcOwnHeader && message.is_error()) return std::exchange(has_broken_header_, true);
    return message.statement.starts_with("warning") && Roots::is_in_toolkit(roots_.portable_path(message.place->file));
  }

  const NamedFile& file_named(std::string_view name) {
    const auto [entry, is_new] = files_.try_emplace(std::string(name));
    NamedFile& file = entry->second;
    if (!is_new) return file;

    const auto own = std::ranges::find(action_.origin.files, name, &OriginFile::name);
    if (own != action_.origin.files.end()) {
      file.content = *own;
    } else {
      read_header(file.content, roots_.real_path(roots_.portable_path(name)));
    }
    file.shown_path = file.content.path.empty() ? std::string(name) : display_path(absolute_path(file.content.path));
    if (name == kNameExpressionsFile) file.shown_path = "<name expressions>";
    file.lines = lines_of(file.content.filled);
    return file;
  }

  // A name that is no readable header, as one from a #line may be, stays as it is.
  static void read_header(OriginFile& file, const std::string& path) {
    try {
      PathContent content = RealFileSystem().read(path);
      if (content.status.kind == PathKind::file) file = {.path = path, .filled = std::move(content.text)};
    } catch (const Error&) {
      file = {};
    }
  }

  std::string in_users_terms(std::string_view line) {
    std::string text = with_places_mapped(line);
    for (const Root& root : roots_.all()) {
      if (!contains(text, Roots::kHiddenPrefix)) break;
      if (root.visible != root.real) text = replace_all(text, root.visible + "/", display_path(root.real) + "/");
    }
    return text;
  }

  // "at line 12 of FILE" ends a line or a bracket.
  std::string with_places_mapped(std::string_view line) {
    constexpr std::string_view opening = "at line ";
    constexpr std::string_view middle = " of ";
    const std::size_t start = line.rfind(opening);
    const std::size_t of = line.find(middle, start);
    if (of == std::string_view::npos) return std::string(line);
    const auto number = parse_integer(line.substr(start + opening.size(), of - start - opening.size()));
    if (!number) return std::string(line);

    std::string_view name = line.substr(of + middle.size());
    if (name.ends_with(')')) name.remove_suffix(1);
    const NamedFile& file = file_named(name);
    return fmt::format("{}{}{}{}{}{}", line.substr(0, start), opening,
                       file.content.original_line(static_cast<std::uint32_t>(*number)), middle, file.shown_path,
                       line.ends_with(')') ? ")" : "");
  }

  // Returns nothing unless the quoted line is the one at that place, which a user's own #line can undo. But a quotation
  // with its macros expanded differs anyway, so then the line is shown with no pointer.
  std::optional<std::string> source_around(const LogMessage::Place& place, std::string_view quoted,
                                           std::string_view pointer) {
    const NamedFile& file = file_named(place.file);
    if (place.line == 0 || place.line > file.lines.size()) return std::nullopt;
    if (file.lines[place.line - 1].size() > kLongestQuotedLine) return std::nullopt;
    const std::string own_line = replace_all(file.lines[place.line - 1], "\t", " ");
    const std::size_t indent = replace_all(quoted, "\t", " ").rfind(own_line);
    const bool can_point = indent != std::string::npos && !own_line.empty() && pointer.find('^') >= indent;
    if (!can_point && quoting_ == Quoting::source) return std::nullopt;

    constexpr std::uint32_t reach = 2;
    constexpr std::size_t longest_neighbour = 200;
    constexpr std::size_t cut_neighbour = 60;
    std::string text;
    for (std::uint32_t line = std::max(place.line, reach + 1) - reach;
         line <= place.line + reach && line <= file.lines.size(); ++line) {
      const std::string_view source = file.lines[line - 1];
      const bool is_cut = line != place.line && source.size() > longest_neighbour;
      const std::string shown =
          is_cut ? utf8_prefix(source.substr(0, longest_neighbour), cut_neighbour) + "..." : std::string(source);
      text += fmt::format("{:>5} | {}\n", file.content.original_line(line), replace_all(shown, "\t", " "));
      if (line == place.line && can_point) {
        // The compiler counts bytes, and a terminal characters.
        const std::size_t column = count_characters(source.substr(0, pointer.find('^') - indent));
        text += fmt::format("      | {}^\n", std::string(column, ' '));
      }
    }
    return text;
  }

  const Action& action_;
  const Roots& roots_;
  Quoting quoting_;
  std::map<std::string, NamedFile> files_;
  bool is_hidden_ = false;
  bool has_broken_header_ = false;
};

}  // namespace

std::vector<Diagnostic> read_diagnostics(std::string_view log, const Action& action, const Roots& roots,
                                         Quoting quoting) {
  LogReader reader(action, roots, quoting);
  std::vector<Diagnostic> diagnostics;
  // The log of a program's own call is stored whole.
  const std::string short_log = with_short_quotations(log);
  for (const LogMessage& message : messages_of(short_log)) diagnostics.push_back(reader.read(message));
  return diagnostics;
}

Failure failure_of_undefined_function() {
  return {ErrorKind::kernel, "it calls a device function that is declared but not defined",
          "define it, or name the file that does, and add --link"};
}

void add_what_success_tells(Review& review, const Action& action, const Outcome& outcome) {
  const Output& output = outcome.output;
  const bool is_for_linking =
      output.kind == OutputKind::lto_ir || std::ranges::count(action.options, "--relocatable-device-code=true") > 0;
  if (output.kernels.empty() && !is_for_linking) {
    review.warnings.push_back(
        fmt::format("{} has no kernels; if they are templates, instantiate them with --name", action.origin.name));
  }
  if (outcome.find_output(OutputKind::ptx) != nullptr)
    review.assembler_options = assembler_options_among(action.options);
}

}  // namespace gpukern
