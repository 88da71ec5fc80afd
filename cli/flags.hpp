// Each command's flags, as typed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace collsim::cli {

using Flag = std::optional<std::string>;

struct SystemFlags {
  Flag system;
  std::vector<std::string> overrides;
  std::vector<std::string> environment;
  Flag nodes;
  Flag ranks_per_node;
};

// What `sim` and `topo` share.
struct PlacementFlags {
  std::string placement = "block";
  std::string seed = "1";
  Flag memory;
};

struct AlgorithmFlags {
  std::string algorithm = "auto";
  std::vector<std::string> plugins;
  bool unchecked = false;
};

struct ShortcutFlags {
  Flag sharing;
  bool exact = false;
};

struct OverlapFlags {
  bool overlap = false;
  Flag progress;
  Flag tests;
  std::string in_flight = "1";
};

struct RoutingFlags {
  Flag tokens;
  Flag experts;
  Flag top_k;
  Flag max_nodes;
  Flag skew;
};

// What `sim` and `emu` share.
struct JobFlags : SystemFlags, AlgorithmFlags, OverlapFlags, RoutingFlags {
  Flag operation;
  Flag size;
  std::string default_size;
  Flag counts;
  Flag library;
  std::string datatype = "f32";
  std::string op = "sum";
  std::string root = "0";
  bool in_place = false;
  Flag timing;
  Flag rival;
  Flag report;
  Flag timeline;
  std::string format = "table";
};

struct SimFlags : JobFlags, PlacementFlags, ShortcutFlags {
  Flag transport;
  bool cold = false;
  Flag strided;

  bool explain = false;
  bool range = false;
  Flag jobs;
};

struct EmuFlags : JobFlags {
  Flag ranks;
  Flag memory;
  Flag provider;
  Flag interface;
  Flag namespace_prefix;
  std::string gpu_path = "auto";
  std::string seed = "1";
  std::string warmup = "2";
  Flag repeats;
  std::string timeout = "30";
};

struct ReplayFlags : SimFlags {
  std::string trace;
  Flag ranks;
  Flag groups;
  std::vector<std::string> algorithms;
  Flag flops;
  Flag eager_limit;
  Flag bcast;
  bool non_blocking = false;
  Flag panel_flops;
  Flag loggops;
  bool emu = false;
  EmuFlags live;
  Flag rows;
};

struct ExportFlags : SimFlags {
  Flag output;
};

struct TuneFlags : SimFlags {
  std::string target = "collsim";
  Flag output;
  Flag table;
  bool commutative = false;
};

struct SweepFlags {
  std::string study;
  Flag output;
  Flag state;
  Flag shard;
  bool merges = false;
  bool lists_stored = false;
  bool exact = false;
  Flag report;
  Flag jobs;
  std::string format = "csv";
};

struct CheckFlags : AlgorithmFlags {
  Flag operation;
  Flag ranks;
  std::string format = "table";
  Flag jobs;
};

struct ListFlags : AlgorithmFlags {
  Flag what;
  Flag system;
  std::vector<std::string> overrides;
  std::string format = "table";
};

struct TopoFlags : SystemFlags, PlacementFlags {
  Flag route;
  std::string format = "table";
};

// Of `mpi` and `smpi`.
struct ProgramFlags : SystemFlags, PlacementFlags, AlgorithmFlags {
  std::vector<std::string> command;
  std::vector<std::string> algorithms;
  Flag record;
  Flag implementation;
  std::string compute_scale = "1";
};

// What `compare` and `calibrate` share.
struct LogFlags : SystemFlags, AlgorithmFlags, ShortcutFlags {
  std::vector<std::string> logs;
  Flag jobs;
};

struct CompareFlags : LogFlags {
  Flag fail_above;
  bool range = false;
  Flag report;
  std::string format = "table";
};

struct CalibrateFlags : LogFlags {
  Flag output;
  Flag budget;
};

struct MeasureFlags : EmuFlags {
  Flag output;
};

struct ValidateFlags : CalibrateFlags {
  std::string folder;
};

}  // namespace collsim::cli
