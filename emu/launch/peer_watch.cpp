#include "emu/launch/peer_watch.hpp"

#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <thread>
#include <utility>

namespace collsim::emu {
namespace {

// Returns a TCP socket that `attach`, which is bind or connect, has succeeded on, or else -1.
int open_socket(const std::string& host, const std::string& port, decltype(&connect) attach) {
  addrinfo hints{};
  hints.ai_flags = AI_PASSIVE;
  hints.ai_family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.empty() ? nullptr : host.c_str(), port.c_str(), &hints, &found) != 0)
    return -1;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const int descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return -1;
  // A firewall may drop the request without an answer.
  const timeval limit{2, 0};
  setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  if (attach(descriptor, found->ai_addr, found->ai_addrlen) == 0) return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace

PeerWatch::~PeerWatch() {
  stop_watching();
  if (listener_ >= 0) close(listener_);
}

std::string PeerWatch::listen(const std::string& ip_address) {
  listener_ = open_socket(ip_address, "0", bind);
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  if (listener_ >= 0 && ::listen(listener_, 4) == 0 && getsockname(listener_, address, &size) == 0)
    getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

bool PeerWatch::watch(int rank, const std::string& host, const std::string& port) {
  rank_ = rank;
  if (!port.empty()) connection_ = open_socket(host, port, connect);
  return connection_ >= 0;
}

void PeerWatch::stop_watching() {
  if (connection_ >= 0) close(std::exchange(connection_, -1));
}

void PeerWatch::require_alive(std::chrono::milliseconds patience) const {
  pollfd connection{connection_, POLLIN, 0};
  if (connection_ < 0 || poll(&connection, 1, static_cast<int>(patience.count())) <= 0) return;
  // If the rank ended because the job is being aborted, this process is ended meanwhile too.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  throw PeerDied(rank_);
}

}  // namespace collsim::emu
