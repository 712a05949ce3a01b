#include "bundle/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "base/codec.h"
#include "base/files.h"
#include "bundle/database.h"
#include "bundle/unit_names.h"
#include "tools/cuda/options/assembler_options.h"

namespace gpukern {
namespace {

constexpr const char* kSchema =
    "CREATE TABLE variants(id INTEGER PRIMARY KEY, label TEXT, record BLOB);"
    "CREATE TABLE choices(kernel TEXT, parameter TEXT, value TEXT, variants BLOB, PRIMARY KEY(kernel, parameter, "
    "value));"
    "CREATE TABLE blobs(name BLOB PRIMARY KEY, content BLOB);";

}  // namespace

void BundleWriter::add(const std::string& name, const Params& params, const std::vector<DeclaredType>& types,
                       Target target, const Provenance& provenance, const Output& output,
                       const Dependencies& dependencies, const std::optional<std::string>& assembler_options) {
  Encoder details;
  put_stored_output(details, {output.kind, "", output.log, output.lowered_names, output.kernels});
  std::string coded = details.take();

  const std::lock_guard lock(mutex_);
  const BundledImage added{target, provenance, add_blob(output.image), Digest::of(coded),
                           add_blob(encode(dependencies))};
  Added& held = variants_[{name, params, types}].try_emplace(target, Added{added, std::move(coded)}).first->second;
  // Two bundles may spell the options differently, or one may not know them. The greater wins, in any order of adding.
  held.assembler_options = std::max(held.assembler_options, assembler_options);
  if (encode(held.image) != encode(added)) {
    throw Error(ErrorKind::input,
                fmt::format("two inputs give different code for {} for {}", variant_label(name, params), target.name()),
                "give each kernel of a bundle a name of its own");
  }
}

void BundleWriter::add_tuning_info(const std::string& name, const Params& params, const TuningInfo& tuning_info) {
  const std::lock_guard lock(mutex_);
  TuningInfo& merged = tuning_infos_[{name, params}].try_emplace(tuning_info.arch, tuning_info).first->second;
  std::tie(merged.is_only_chosen, merged.position, merged.problem) =
      std::min(std::tuple(merged.is_only_chosen, merged.position, merged.problem),
               std::tuple(tuning_info.is_only_chosen, tuning_info.position, tuning_info.problem));
  merged.wins.insert(merged.wins.end(), tuning_info.wins.begin(), tuning_info.wins.end());
  std::ranges::sort(merged.wins);
  merged.wins.erase(std::ranges::unique(merged.wins).begin(), merged.wins.end());
}

std::vector<TuningInfo> BundleWriter::tuning_infos_of(const BundledVariant& variant) const {
  std::vector<TuningInfo> all;
  if (const auto found = tuning_infos_.find({variant.name, variant.params}); found != tuning_infos_.end()) {
    for (const auto& tuning_info : found->second) all.push_back(tuning_info.second);
  }
  return all;
}

Digest BundleWriter::add_blob(std::string content) {
  const Digest name = Digest::of(content);
  if (!blobs_.contains(name)) size_ += content.size();
  if (size_ > kMaxBundledBytes) throw too_large("the code", "bundle", kMaxBundledBytes);
  blobs_[name] = std::move(content);
  return name;
}

BundleWriter::Records BundleWriter::records() const {
  Records all;
  for (const auto& [identity, images] : variants_) {
    BundledVariant variant{std::get<0>(identity), std::get<1>(identity), std::get<2>(identity)};
    for (const auto& image : images) variant.images.push_back(image.second.image);
    for (BundledImage& image : variant.images) {
      const Added& added = images.at(image.target);
      std::string details = added.details;
      if (image.target.output == OutputKind::ptx && added.assembler_options) {
        const BundledImage* const twin = variant.twin_of(image);
        const std::string_view cubin = twin != nullptr ? blobs_.at(twin->image) : std::string_view();
        if (added.assembler_options != implied_options(blobs_.at(image.image), cubin))
          details += encode(*added.assembler_options);
      }
      image.details = Digest::of(details);
      all.details[image.details] = std::move(details);
    }
    all.variants.push_back(std::move(variant));
  }
  return all;
}

std::size_t BundleWriter::variants() const {
  return std::ranges::count_if(variants_, [](const auto& entry) { return !is_unit(std::get<0>(entry.first)); });
}

std::string BundleWriter::bytes() const {
  const Records all = records();

  Database database;
  database.execute(fmt::format("PRAGMA page_size = {}; PRAGMA application_id = {}; PRAGMA user_version = {}; BEGIN; {}",
                               kBundlePageBytes, kBundleApplicationId, kBundleVersion, kSchema));
  std::optional<Statement> add_tuning_infos;
  if (!tuning_infos_.empty()) {
    database.execute("CREATE TABLE standings(variant INTEGER PRIMARY KEY, record BLOB)");
    add_tuning_infos = database.prepare("INSERT INTO standings VALUES(?, ?)");
  }

  std::map<std::array<std::string, 3>, IndexRow> index;
  Statement add_variant = database.prepare("INSERT INTO variants VALUES(?, ?, ?)");
  std::int64_t id = 0;
  for (const BundledVariant& variant : all.variants) {
    ++id;
    add_variant.run(id, variant_label(variant.name, variant.params), SqlBlob{seal_row(encode(id), encode(variant))});
    if (add_tuning_infos)
      add_tuning_infos->run(id, SqlBlob{seal_row(encode("standings", id), encode(tuning_infos_of(variant)))});
    index[{variant.name, "", ""}].variants.push_back(id);
    for (std::size_t i = 0; i < variant.params.size(); ++i) {
      IndexRow& row = index[{variant.name, variant.params[i].first, variant.params[i].second}];
      // Where overrides give one value two types, only its own spelling is safe.
      row.type = row.variants.empty() || row.type == variant.types[i] ? variant.types[i] : ValueType::string;
      row.variants.push_back(id);
    }
  }

  Statement add_row = database.prepare("INSERT INTO choices VALUES(?, ?, ?, ?)");
  for (const auto& [key, row] : index) {
    const auto& [kernel, parameter, value] = key;
    add_row.run(kernel, parameter, value, SqlBlob{seal_row(encode(kernel, parameter, value), encode(row))});
  }
  Statement add_content = database.prepare("INSERT INTO blobs VALUES(?, ?)");
  std::map<Digest, std::string_view> blobs(blobs_.begin(), blobs_.end());
  blobs.insert(all.details.begin(), all.details.end());
  for (const auto& [name, content] : blobs) add_content.run(SqlBlob{encode(name)}, SqlBlob{content});

  database.execute("COMMIT");
  std::string bytes = database.serialise();
  bytes += encode(Digest::of(bytes));
  return bytes;
}

}  // namespace gpukern
