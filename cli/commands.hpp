// Each command returns its exit status.
#pragma once

#include "cli/flags.hpp"

namespace collsim::cli {

int run_sim(const SimFlags& flags);
int run_compare(const CompareFlags& flags);
int run_calibrate(const CalibrateFlags& flags);
int run_emu(const EmuFlags& flags);
int run_measure(const MeasureFlags& flags);
int run_validate(const ValidateFlags& flags);
int run_replay(const ReplayFlags& flags);
int run_mpi(const ProgramFlags& flags);
int run_smpi(const ProgramFlags& flags);
int run_export(const ExportFlags& flags);
int run_tune(const TuneFlags& flags);
int run_sweep(const SweepFlags& flags);
int run_check(const CheckFlags& flags);
int run_list(const ListFlags& flags);
int run_topo(const TopoFlags& flags);

}  // namespace collsim::cli
