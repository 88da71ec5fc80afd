// What a real library would run. A profile only chooses: each choice is a built-in algorithm.
#pragma once

#include <map>

#include "algorithms/core/selection.hpp"
#include "algorithms/libraries/nccl_settings.hpp"
#include "models/base/key_reads.hpp"
#include "models/base/text.hpp"

namespace collsim {

// What Open MPI's coll/tuned runs: an algorithm's number, with 0 for the fixed rules' choice.
struct TunedChoice {
  int algorithm = 0;
  int fanout = 0;
  std::uint64_t segment = 0;
  int requests = 0;
};

// A rules file. In each list the first match applies; bounds are inclusive.
struct TunedRules {
  enum class Spread : std::uint8_t { any, one_per_node, single_node };
  struct Rule {
    std::uint64_t min_bytes = 0;
    std::uint64_t max_bytes = UINT64_MAX;
    TunedChoice choice{};
  };
  struct Block {
    int min_ranks = 0;
    int max_ranks = INT32_MAX;
    Spread spread = Spread::any;
    std::vector<Rule> rules{};
  };
  std::map<Operation, std::vector<Block>> blocks;
};

struct Library {
  enum class Name : std::uint8_t { nccl, openmpi, mpich, mvapich };

  struct OpenMpi {
    bool is_4_0 = false;
    bool by_node = false;
    TunedRules rules{};
    TunedChoice forced{.fanout = 4};  // the forced parameters, without the algorithm
    DeferredReads forced_keys{};
  };
  struct Mvapich {
    int multicast_from = 8;  // nodes
    std::uint64_t multicast_limit = 512 << 10;
    std::uint64_t sharp_limit = 1024;
  };

  Name name = Name::nccl;
  bool non_blocking = false;
  NcclSettings nccl{};
  OpenMpi openmpi{};
  bool mpich_by_node = true;
  Mvapich mvapich{};
  std::uint64_t two_level_block = 256;  // the largest block for a node-aware allgather
};

// A choice in the library's own words. Each is empty, or 0, where the library has no such word.
struct ChoiceNames {
  std::string_view algorithm{};
  std::string_view protocol{};
  int channels = 0;
};

struct LibraryChoice {
  Variant variant;
  ChoiceNames names{};
};

const Names& library_names();
// The library's own names for its algorithms, which it numbers from 1.
Names own_names(Library::Name library, Operation operation);
bool has_operation(Library::Name library, Operation operation);
// NCCL enables LL128 only over NVLink, and with adapters near the GPUs.
bool allows_ll128(const Job& job, const detail::MachineSummary& machine);
// True for "auto", "all", and the library's own algorithm names and numbers.
bool is_library_algorithm(Library::Name library, Operation operation, std::string_view wanted);
// What a user should know of the profile's choices for that operation, or "".
std::string caveat_for(const Library& library, Operation operation, std::string_view wanted);

// As `select` does, but "auto" follows the library's rules, and "all" and the library's own names
// and numbers force its algorithms, with its fallbacks.
std::vector<LibraryChoice> select_as(const Library& library, const Registry& registry,
                                     std::string_view wanted, const Job& job,
                                     const detail::MachineSummary& machine);

}  // namespace collsim
