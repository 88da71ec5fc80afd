#pragma once

#include "tests/support/program.hpp"

namespace collsim::test {

// Scripts for `shell`. In them, $PROGRAM is tests/mpi/program as built for that MPI, $BUILT is the
// folder of those builds, and `launch RANKS FLAGS -- PROGRAM` runs one under `collsim mpi` or
// `collsim smpi`. `start RANKS COMMAND` is the real MPI's own launcher.
inline Outcome under(const std::string& mpi, const std::string& script) {
  // A launcher listens on every interface, so it gets a network that has only loopback.
  constexpr const char* functions = R"sh(
    BUILT=$(dirname "$(command -v collsim)")/tests
    PROGRAM=$BUILT/program_$MPI
    # The MPI libraries' own leaks are not ours to find.
    export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0:verify_asan_link_order=0 UCX_TLS=self,sysv
    export UCX_MEM_EVENTS=no
    declare -A launchers=([mpich]=mpirun.mpich [openmpi]="mpirun.openmpi --allow-run-as-root
      --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader --mca osc sm
      --mca btl_vader_single_copy_mechanism none")
    start() { unshare -rnm sh -c 'ip link set lo up && exec "$@"' sh ${launchers[$MPI]} -np "$@"; }
    launch() {
      if [[ $MPI == smpi ]]; then
        collsim smpi --system hdr-cpu --compute-scale 0 --nodes "$@"
      else
        start "$1" collsim mpi "${@:2}"
      fi
    }
)sh";
  return shell("MPI=" + mpi + functions + script);
}

inline bool can_launch(const std::string& mpi) {
  return under(mpi, "[[ -e $PROGRAM ]] && unshare -rnm true").status == 0;
}

// Runs its tests under each MPI.
class UnderMpi : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!can_launch(GetParam())) GTEST_SKIP() << "it needs namespaces and that MPI";
  }
  // MPICH never yields its core, so it gets few ranks.
  static int ranks() { return GetParam() == "mpich" ? 3 : 5; }
  static Outcome launch(const std::string& flags, const std::string& arguments,
                        const std::string& then = "") {
    return under(GetParam(),
                 fmt::format("launch {} {} -- $PROGRAM {} {}", ranks(), flags, arguments, then));
  }
};

inline const auto every_mpi = testing::Values("openmpi", "mpich", "smpi");
inline std::string mpi_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace collsim::test
