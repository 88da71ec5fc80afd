#pragma once

#include <memory>
#include <string>
#include <vector>

struct fi_info;

namespace collsim::emu {

// One way into the fabric: a provider on one adapter or interface.
struct Offer {
  std::shared_ptr<fi_info> info;
  std::string provider;
  std::string domain;
  std::string pci_address;  // empty if it is not known
};

struct ProviderWish {
  std::string name;       // empty for the best that there is
  std::string interface;  // empty for any
  bool on_one_host = true;
  bool for_gpu = false;
};

// One provider's offers. Throws an InputError that lists what is present if there is none.
std::vector<Offer> find_offers(const ProviderWish& wish);

// The same provider and domain with fi_collective. Its info is null if they have none.
Offer with_collectives(const Offer& offer);

}  // namespace collsim::emu
