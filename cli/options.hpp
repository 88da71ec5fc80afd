// Each command's flags and their help. CLI11 is slow to compile, so only main.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/flags.hpp"

namespace collsim::cli {

void add_sim(CLI::App& sim, SimFlags& flags);
void add_compare(CLI::App& compare, CompareFlags& flags);
void add_calibrate(CLI::App& calibrate, CalibrateFlags& flags);
void add_validate(CLI::App& validate, ValidateFlags& flags);
void add_measure(CLI::App& measure, MeasureFlags& flags);
void add_emu(CLI::App& emu, EmuFlags& flags);
void add_replay(CLI::App& replay, ReplayFlags& flags);
void add_mpi(CLI::App& mpi, ProgramFlags& flags);
void add_smpi(CLI::App& smpi, ProgramFlags& flags);
void add_export(CLI::App& command, ExportFlags& flags);
void add_tune(CLI::App& tune, TuneFlags& flags);
void add_sweep(CLI::App& sweep, SweepFlags& flags);
void add_check(CLI::App& check, CheckFlags& flags);
void add_list(CLI::App& list, ListFlags& flags);
void add_topo(CLI::App& topo, TopoFlags& flags);

}  // namespace collsim::cli
