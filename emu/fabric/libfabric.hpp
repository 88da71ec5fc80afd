// libfabric takes 0.2 s to load, so it is opened on first use. Only these functions are looked up:
// the rest of its API is inline.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <memory>
#include <string_view>

namespace collsim::emu {

struct Libfabric {
  decltype(&fi_version) version;
  decltype(&fi_getinfo) getinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_fabric) fabric;
  decltype(&fi_strerror) strerror;
};
// Throws an InputError if libfabric is not installed. Tests may replace the functions.
Libfabric& libfabric();

// Throws a RunError if the result of `call` is an error.
void require_success(long result, std::string_view call);

struct CloseFid {
  template <class T>
  void operator()(T* object) const {
    fi_close(&object->fid);
  }
};
template <class T>
using Fid = std::unique_ptr<T, CloseFid>;

// Runs `open`, which takes the address of the pointer to fill.
template <class T, class Open>
void open_fid(Fid<T>& fid, std::string_view call, const Open& open) {
  T* object = nullptr;
  require_success(open(&object), call);
  fid.reset(object);
}

}  // namespace collsim::emu
