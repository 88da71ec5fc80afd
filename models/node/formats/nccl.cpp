// NCCL's and RCCL's topology XML: a dump, or a cloud's hint file that has only the PCIe tree.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "models/base/errors.hpp"
#include "models/base/xml_document.hpp"
#include "models/node/formats/node_file.hpp"

namespace collsim {
namespace {

using Element = pugi::xml_node;

std::string text_of(Element element, const char* attribute) {
  return lowercase(trim(element.attribute(attribute).value()));
}
bool has_class(Element element, const char* attribute, std::string_view prefix) {
  return text_of(element, attribute).starts_with(prefix);
}

// The actual rate of one link; NCCL plans with a lower figure.
Bandwidth gpu_link_rate(Element gpu, bool is_xgmi) {
  if (is_xgmi) {
    const std::string model = text_of(gpu, "gcn");
    if (model.starts_with("gfx94") || model.starts_with("gfx95") || model.starts_with("94"))
      return {64e9};
    return {model.starts_with("gfx90a") || model == "910" ? 50e9 : 32e9};
  }
  const int capability = gpu.attribute("sm").as_int(70);
  if (capability >= 100) return {50e9};
  if (capability == 86) return {14e9};
  return {capability >= 70 ? 25e9 : 20e9};
}

class NcclReader {
 public:
  NcclReader(std::string_view text, NodeFile& file)
      : document_(text, file.name), file_(file), node_(file.node) {}

  void read() {
    const Element system = document_.root("system");
    const Element first = system.child("cpu");
    if (first.empty()) throw InputError("{}: <system> has no <cpu>.", document_.cite(system));
    node_.sockets = 0;
    bool has_other_hosts = false;
    for (const Element cpu : system.children("cpu")) {
      if (text_of(cpu, "host_hash") != text_of(first, "host_hash")) {
        has_other_hosts = true;
        continue;
      }
      read_children(cpu, {.name = {}, .socket = node_.sockets++, .pcie = {}});
    }
    if (has_other_hosts)
      file_.warn("describes several hosts, of which the first is taken for every node");
    if (!slow_switch_.empty()) {
      file_.warn(
          fmt::format("gives the PCIe switch at line {} a quarter or less of the rate of what is "
                      "below it. Such a figure is seldom real, so the higher is used",
                      document_.line_of(slow_switch_)));
    }
    if (!implausible_net_.empty()) {
      file_.warn(fmt::format(
          "gives the adapter at line {} a speed of {} Mbit/s, which no port has, so "
          "such adapters run at the rate of their cables",
          document_.line_of(implausible_net_), printable(text_of(implausible_net_, "speed"))));
    }
    file_.has_devices = !gpus_.empty() || !adapters_.empty();
    choose_adapters();
    std::ranges::stable_sort(gpus_, {}, &Found::bus_id);
    for (const Found& gpu : gpus_) node_.gpus.push_back(gpu.device);
    file_.require_within_limits();
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) read_gpu_links(gpu);
    if (has_stray_links_)
      file_.warn(
          "has NVLinks that lead to their own GPU or to none in the file, which are left out");
  }

 private:
  struct Found {
    std::string bus_id;
    PcieDevice device;
    Element element;       // <gpu> or <net>, if it has one
    bool has_link = true;  // has its own PCIe link
  };

  [[nodiscard]] std::int64_t number_of(Element element, const char* attribute,
                                       std::int64_t most) const {
    const std::string text = text_of(element, attribute);
    if (text.empty() || text == "-1") return 0;
    return reading(document_.cite(element, attribute),
                   [&] { return parse_integer(text, 0, most); });
  }

  // Unlimited if unknown.
  [[nodiscard]] Bandwidth pcie_rate(Element pci) const {
    const std::string speed = text_of(pci, "link_speed");
    double transfers = 0;
    std::from_chars(speed.data(), speed.data() + speed.size(), transfers);
    if (speed.empty() || speed.starts_with("unknown")) return {};
    if (std::isnan(transfers) || transfers < 1 || transfers > 1024) {
      throw InputError("{} is {}, which is not a speed such as \"16 GT/s\".",
                       document_.cite(pci, "link_speed"), in_quotes(speed));
    }
    const std::int64_t lanes = number_of(pci, "link_width", 255);
    double coding = transfers < 8 ? 8.0 / 10 : 128.0 / 130;
    if (transfers >= 64) coding = 242.0 / 256;
    return {transfers * 1e9 / 8 * coding *
            static_cast<double>(lanes == 0 || lanes == 255 ? 16 : lanes)};
  }

  Bandwidth plausible_rate(Element pci) {
    Bandwidth below{0};
    for (const Element child : pci.children("pci")) {
      if (const Bandwidth rate = pcie_rate(child); !rate.unlimited()) below = std::max(below, rate);
    }
    if (below < pcie_rate(pci) * 3.9) return pcie_rate(pci);
    if (slow_switch_.empty()) slow_switch_ = pci;
    return below;
  }

  // `above` has the socket, and the links down to the parent.
  void read_children(Element parent, const PcieDevice& above) {
    for (const Element nic : parent.children("nic")) read_nets(nic, above, false);
    for (const Element pci : parent.children("pci")) {
      // A virtual machine hangs unrelated adapters from one host bridge.
      if (has_class(pci, "class", "0x060000") && !pci.child("nic").empty()) {
        read_children(pci, above);
        continue;
      }
      PcieDevice device = above;
      const std::string bus_id = text_of(pci, "busid");
      device.name = printable(bus_id);
      device.pcie.push_back(file_.add_pcie_link(plausible_rate(pci)));
      if (const Element gpu = pci.child("gpu");
          !gpu.empty() || has_class(pci, "class", "0x03") || has_class(pci, "class", "0x12")) {
        device.has_gpudirect = text_of(gpu, "gdr") != "0";
        gpus_.push_back({bus_id, device, gpu});
      } else if (!pci.child("nic").child("net").empty()) {
        for (const Element nic : pci.children("nic")) read_nets(nic, device, true);
      } else if (has_class(pci, "class", "0x02") || !pci.child("nic").empty()) {
        adapters_.push_back({bus_id, device, {}});
      } else {
        read_children(pci, device);
      }
    }
  }

  void read_nets(Element nic, const PcieDevice& holder, bool has_link) {
    for (const Element net : nic.children("net")) {
      PcieDevice device = holder;
      device.name = printable(net.attribute("name").as_string("net"));
      device.has_gpudirect = text_of(net, "gdr") != "0";
      // Some network plug-ins report a speed in another unit than Mbit/s.
      constexpr std::int64_t fastest_port = 10'000'000;
      if (const std::int64_t megabits = number_of(net, "speed", INT64_MAX);
          megabits > fastest_port) {
        if (implausible_net_.empty()) implausible_net_ = net;
      } else if (megabits > 0) {
        device.port_rate = {static_cast<double>(megabits) * 1e6 / 8};
      }
      adapters_.push_back({text_of(nic.parent(), "busid"), device, net, has_link});
    }
  }

  // NCCL also lists non-RDMA interfaces, with port 0. A container host can have dozens.
  void choose_adapters() {
    const auto is_socket = [](const Found& found) {
      return text_of(found.element, "port") == "0" && !found.device.has_gpudirect;
    };
    const auto sockets = std::ranges::stable_partition(adapters_, std::not_fn(is_socket));
    if (!adapters_.empty() && sockets.size() == adapters_.size()) {
      const Found fastest = std::ranges::max(adapters_, {}, [](const Found& found) {
        return found.device.port_rate.unlimited() ? Bandwidth{0} : found.device.port_rate;
      });
      file_.warn(fmt::format("has no RDMA adapter, so {} is modelled as one", fastest.device.name));
      adapters_ = {fastest};
    } else {
      adapters_.erase(sockets.begin(), sockets.end());
    }
    std::ranges::stable_sort(adapters_, {}, &Found::bus_id);
    std::map<std::pair<Element, std::string>, std::size_t> links_of_chips;
    for (Found& adapter : adapters_) {
      if (!adapter.has_link) {
        const auto [link, is_new] = links_of_chips.try_emplace(
            {adapter.element.parent(), text_of(adapter.element, "guid")});
        if (is_new) link->second = file_.add_pcie_link({});
        adapter.device.pcie.push_back(link->second);
      }
      node_.adapters.push_back(adapter.device);
    }
  }

  void read_gpu_links(std::size_t gpu) {
    const Element element = gpus_[gpu].element;
    bool has_strays = false;
    for (const Element link : element) {
      const std::string_view kind = link.name();
      const auto count = static_cast<double>(number_of(link, "count", 1024));
      if (count == 0) continue;
      if (kind == "c2c") {
        const auto megabytes = static_cast<double>(number_of(link, "bw", 100'000'000));
        if (megabytes > 0) add_rate(node_.gpu_to_socket, gpu, {count * megabytes * 1e6});
      } else if (kind == "nvlink" || kind == "xgmi") {
        has_strays =
            !add_gpu_link(gpu, link, gpu_link_rate(element, kind == "xgmi") * count) || has_strays;
      }
    }
    file_.has_gpu_links =
        file_.has_gpu_links || (!element.empty() && !has_strays) || !node_.gpu_to_gpu.empty();
    has_stray_links_ = has_stray_links_ || has_strays;
  }

  bool add_gpu_link(std::size_t gpu, Element link, Bandwidth rate) {
    const auto peer = static_cast<std::size_t>(
        std::ranges::find(gpus_, text_of(link, "target"), &Found::bus_id) - gpus_.begin());
    if (has_class(link, "tclass", "0x068000")) {
      add_rate(node_.gpu_to_switch, gpu, rate);
    } else if (has_class(link, "tclass", "0x068001")) {
      add_rate(node_.gpu_to_socket, gpu, rate);
    } else if (peer != gpu && peer < gpus_.size()) {
      add_rate(node_.gpu_to_gpu, {gpu, peer}, rate);
    } else {
      return false;
    }
    return true;
  }

  XmlDocument document_;
  NodeFile& file_;
  Node& node_;
  std::vector<Found> gpus_;
  std::vector<Found> adapters_;
  Element slow_switch_;
  Element implausible_net_;
  bool has_stray_links_ = false;
};

}  // namespace

void read_nccl_xml(std::string_view text, NodeFile& file) { NcclReader(text, file).read(); }

}  // namespace collsim
