// What the writer and the reader of OTF2 archives share.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <string>

#include "collsim/registry.hpp"

namespace collsim::otf2 {

// In an archive of this creator, a collective's two sizes are those of the caller's send and
// receive buffers. An alltoallv also has one parameter event for each receiver, with its bytes.
constexpr std::string_view creator = "collsim recording 1";
// FOLDER/traces.otf2 is the anchor file, as with Score-P.
constexpr const char* archive_name = "traces";

// In the order of Operation.
constexpr auto collective_ops = std::to_array<OTF2_CollectiveOp>(
    {OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_COLLECTIVE_OP_ALLGATHERV,
     OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_COLLECTIVE_OP_ALLTOALLV,
     OTF2_COLLECTIVE_OP_BCAST, OTF2_COLLECTIVE_OP_REDUCE, OTF2_COLLECTIVE_OP_GATHER,
     OTF2_COLLECTIVE_OP_GATHERV, OTF2_COLLECTIVE_OP_SCATTER, OTF2_COLLECTIVE_OP_SCATTERV,
     OTF2_COLLECTIVE_OP_SCAN, OTF2_COLLECTIVE_OP_EXSCAN, OTF2_COLLECTIVE_OP_BARRIER});

// The cause of the first error that the OTF2 library met since this text was last cleared. The
// library would otherwise print a trace of its own source lines.
inline std::string& first_error() {
  static std::string text;
  return text;
}

inline void collect_errors() {
  first_error().clear();
  OTF2_Error_RegisterCallback(
      [](void* /*data*/, const char* /*file*/, std::uint64_t /*line*/, const char* /*function*/,
         OTF2_ErrorCode code, const char* /*format*/, va_list /*values*/) {
        if (code > OTF2_SUCCESS && first_error().empty())
          first_error() = OTF2_Error_GetDescription(code);
        return code;
      },
      nullptr);
}

}  // namespace collsim::otf2
