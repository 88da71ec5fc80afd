#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "traces/formats/otf2.hpp"

namespace collsim::replay {

// An open OTF2 archive of an MPI program, with its global definitions.
class Otf2Archive {
 public:
  struct Region {
    std::string name;
    OTF2_RegionRole role = OTF2_REGION_ROLE_UNKNOWN;
    bool is_mpi = false;
  };
  struct Communicator {
    std::string name;
    std::vector<int> members;
  };

  // Every method throws an InputError that names the file at fault.
  explicit Otf2Archive(const std::string& anchor);

  [[nodiscard]] int ranks() const { return static_cast<int>(locations_.size()); }
  [[nodiscard]] bool is_from_collsim() const { return is_from_collsim_; }
  [[nodiscard]] double seconds_per_tick() const { return 1 / static_cast<double>(resolution_); }
  [[nodiscard]] const Region& region(OTF2_RegionRef reference) const;
  [[nodiscard]] const Communicator& communicator(OTF2_CommRef reference) const;
  [[nodiscard]] std::string events_file(int rank) const { return file_of(rank, ".evt"); }

  // The callbacks get `data`. One that fails must store its exception in `failure`.
  void read_events(int rank, const OTF2_EvtReaderCallbacks* callbacks, void* data,
                   const std::exception_ptr& failure);

 private:
  [[nodiscard]] std::string file_of(int rank, std::string_view extension) const;
  void read_global_definitions();

  std::string anchor_;
  std::unique_ptr<OTF2_Reader, OTF2_ErrorCode (*)(OTF2_Reader*)> reader_{nullptr,
                                                                         OTF2_Reader_Close};
  bool is_from_collsim_ = false;
  std::uint64_t resolution_ = 0;
  std::vector<OTF2_LocationRef> locations_;  // by rank
  std::map<OTF2_LocationRef, std::uint64_t> event_counts_;
  std::map<OTF2_StringRef, std::string> strings_;
  std::map<OTF2_GroupRef, std::vector<int>> groups_;
  std::map<OTF2_RegionRef, Region> regions_;
  std::map<OTF2_CommRef, Communicator> communicators_;
};

}  // namespace collsim::replay
