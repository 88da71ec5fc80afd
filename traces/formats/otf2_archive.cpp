#include "traces/formats/otf2_archive.hpp"

#include <filesystem>
#include <fstream>
#include <span>

#include "models/base/input_hook.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {
namespace {

// The library reads past the end of a file that is cut off, and so may see records that were never
// written. A whole file ends with the records "end of file" and "end of buffer", which
// in the anchor file one zero follows.
void require_whole_otf2_file(const std::string& path) {
  announce_input(path);
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError("{} is missing from the recording, or cannot be read.", printable(path));
  const std::string whole = path.ends_with(".otf2") ? std::string{2, 1, 0} : std::string{2, 1};
  std::string ending(whole.size(), '\0');
  file.seekg(-std::ssize(ending), std::ios::end).read(ending.data(), std::ssize(ending));
  if (ending != whole) throw InputError("{} is cut off.", printable(path));
}

void require_read(bool is_read, const std::string& path) {
  if (!is_read) throw InputError("{} is damaged: {}.", printable(path), otf2::first_error());
}

}  // namespace

std::optional<std::string> find_otf2_anchor(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!fs::is_directory(path, absent))
    return path.ends_with(".otf2") ? std::optional(path) : std::nullopt;
  std::vector<std::string> anchors;
  for (const auto& entry : fs::directory_iterator(path, absent)) {
    if (entry.path().extension() == ".otf2") anchors.push_back(entry.path());
  }
  if (anchors.size() > 1)
    throw InputError("{} holds several OTF2 archives. Name one's .otf2 file.", printable(path));
  if (!anchors.empty()) return anchors.front();
  const fs::path ranks = fs::path(path) / otf2::archive_name;
  if (!fs::is_directory(ranks, absent) ||
      !(fs::is_empty(ranks, absent) || fs::exists(ranks / "0.evt", absent)))
    return std::nullopt;
  throw InputError(
      "{} has no {}.otf2, so the recording is cut off.\n  That file is written when the program "
      "calls MPI_Finalize.",
      printable(path), otf2::archive_name);
}

Otf2Archive::Otf2Archive(const std::string& anchor) : anchor_(anchor) {
  require_whole_otf2_file(anchor);
  otf2::collect_errors();
  reader_.reset(OTF2_Reader_Open(anchor.c_str()));
  require_read(reader_ != nullptr, anchor);
  OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get());
  char* creator = nullptr;
  OTF2_Reader_GetCreator(reader_.get(), &creator);
  is_from_collsim_ = creator != nullptr && creator == otf2::creator;
  std::free(creator);
  read_global_definitions();
  if (locations_.empty() || resolution_ == 0)
    throw InputError("{} is not the trace of an MPI program.", printable(anchor));
  for (const OTF2_LocationRef location : locations_)
    OTF2_Reader_SelectLocation(reader_.get(), location);
  OTF2_Reader_OpenDefFiles(reader_.get());
  OTF2_Reader_OpenEvtFiles(reader_.get());
}

void Otf2Archive::read_global_definitions() {
  const std::string path = std::filesystem::path(anchor_).replace_extension(".def");
  require_whole_otf2_file(path);
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, void (*)(OTF2_GlobalDefReaderCallbacks*)> on(
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  static constexpr auto self = [](void* data) { return static_cast<Otf2Archive*>(data); };
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      on.get(), [](void* data, std::uint64_t resolution, auto... /*rest*/) {
        self(data)->resolution_ = resolution;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      on.get(), [](void* data, OTF2_StringRef reference, const char* text) {
        self(data)->strings_[reference] = text;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      on.get(), [](void* data, OTF2_LocationRef location, auto /*name*/, auto /*type*/,
                   std::uint64_t events, auto /*group*/) {
        self(data)->event_counts_[location] = events;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      on.get(),
      [](void* data, OTF2_RegionRef reference, OTF2_StringRef name, auto /*canonical*/,
         auto /*description*/, OTF2_RegionRole role, OTF2_Paradigm paradigm, auto... /*rest*/) {
        self(data)->regions_[reference] = {self(data)->strings_[name], role,
                                           paradigm == OTF2_PARADIGM_MPI};
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      on.get(),
      [](void* data, OTF2_GroupRef reference, auto /*name*/, OTF2_GroupType type,
         OTF2_Paradigm paradigm, auto /*flags*/, std::uint32_t size, const std::uint64_t* members) {
        if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
          self(data)->locations_.assign(members, members + size);
        if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_GROUP) {
          for (const std::uint64_t member : std::span(members, size))
            self(data)->groups_[reference].push_back(static_cast<int>(member));
        }
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      on.get(), [](void* data, OTF2_CommRef reference, OTF2_StringRef name, OTF2_GroupRef group,
                   auto... /*rest*/) {
        self(data)->communicators_[reference] = {self(data)->strings_[name],
                                                 self(data)->groups_[group]};
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReader* definitions = OTF2_Reader_GetGlobalDefReader(reader_.get());
  require_read(definitions != nullptr, path);
  OTF2_Reader_RegisterGlobalDefCallbacks(reader_.get(), definitions, on.get(), this);
  std::uint64_t count = 0;
  require_read(
      OTF2_Reader_ReadAllGlobalDefinitions(reader_.get(), definitions, &count) == OTF2_SUCCESS,
      path);
  for (const auto& [reference, each] : communicators_) {
    if (std::ranges::any_of(each.members, [&](int rank) { return rank < 0 || rank >= ranks(); }))
      throw InputError("{}: communicator {} has a member that is no rank.", printable(path),
                       reference);
  }
}

const Otf2Archive::Region& Otf2Archive::region(OTF2_RegionRef reference) const {
  const auto found = regions_.find(reference);
  if (found == regions_.end()) throw InputError("region {} is not defined.", reference);
  return found->second;
}

const Otf2Archive::Communicator& Otf2Archive::communicator(OTF2_CommRef reference) const {
  const auto found = communicators_.find(reference);
  if (found == communicators_.end() || found->second.members.empty())
    throw InputError("communicator {} is not defined by a list of ranks.", reference);
  return found->second;
}

std::string Otf2Archive::file_of(int rank, std::string_view extension) const {
  return std::filesystem::path(anchor_).replace_extension() /
         fmt::format("{}{}", locations_[static_cast<std::size_t>(rank)], extension);
}

void Otf2Archive::read_events(int rank, const OTF2_EvtReaderCallbacks* callbacks, void* data,
                              const std::exception_ptr& failure) {
  const OTF2_LocationRef location = locations_[static_cast<std::size_t>(rank)];
  const std::string path = events_file(rank);
  require_whole_otf2_file(path);
  OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader_.get(), location);
  require_read(events != nullptr, path);

  // A rank's own definitions map its numbers to the global ones. Other tools may write none.
  std::uint64_t count = 0;
  if (const std::string own = file_of(rank, ".def");
      is_from_collsim_ || std::filesystem::exists(own)) {
    require_whole_otf2_file(own);
    OTF2_DefReader* definitions = OTF2_Reader_GetDefReader(reader_.get(), location);
    require_read(definitions != nullptr && OTF2_Reader_ReadAllLocalDefinitions(
                                               reader_.get(), definitions, &count) == OTF2_SUCCESS,
                 own);
    OTF2_Reader_CloseDefReader(reader_.get(), definitions);
  }

  // One event too many is enough to show a file that does not belong to these definitions.
  const std::uint64_t expected = event_counts_[location];
  OTF2_Reader_RegisterEvtCallbacks(reader_.get(), events, callbacks, data);
  const OTF2_ErrorCode code =
      OTF2_Reader_ReadLocalEvents(reader_.get(), events, expected + 1, &count);
  OTF2_Reader_CloseEvtReader(reader_.get(), events);
  if (failure) std::rethrow_exception(failure);
  require_read(code == OTF2_SUCCESS, path);
  if (count != expected) {
    throw InputError("{} does not have the {} events that the archive lists for it.",
                     printable(path), expected);
  }
}

}  // namespace collsim::replay
