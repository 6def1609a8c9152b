#include "topology/probe/pci_probe.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace topology {
namespace {

constexpr unsigned kAmd = 0x1002;

// PCI's base classes, and subclasses with their base class.
constexpr unsigned kNetworkController = 0x02;
constexpr unsigned kDisplayController = 0x03;
constexpr unsigned kProcessingAccelerator = 0x12;
constexpr unsigned kInfiniBand = 0x0c06;
constexpr unsigned kNvme = 0x0108;

// Makers of the console adapters in management controllers and virtual machines, on which no job can run:
// Cirrus, Matrox, QEMU, Microsoft, VMware, Huawei, ASPEED, virtio, Red Hat and Amazon.
constexpr std::array<unsigned, 10> kConsoleVendors = {0x1013, 0x102b, 0x1234, 0x1414, 0x15ad,
                                                      0x19e5, 0x1a03, 0x1af4, 0x1b36, 0x1d0f};

std::optional<unsigned> ReadHex(const Path& file) {
  const auto text = ReadAttribute(file);
  if (!text || !text->starts_with("0x")) return std::nullopt;
  return ParseInteger<unsigned>(std::string_view(*text).substr(2), 16);
}

std::optional<int> ReadDecimal(const Path& file) { return ParseInteger<int>(ReadAttribute(file).value_or("")); }

// Empty if it is no link.
Path LinkTarget(const Path& link) {
  std::error_code ignored;
  return std::filesystem::read_symlink(link, ignored);
}

std::optional<DeviceKind> DeviceKindOf(const Path& folder) {
  const unsigned subclass = ReadHex(folder / "class").value_or(0) >> 8U;
  const unsigned base_class = subclass >> 8U;
  if (base_class == kNetworkController || subclass == kInfiniBand) return DeviceKind::kNic;
  if (subclass == kNvme) return DeviceKind::kStorage;
  if (base_class != kDisplayController && base_class != kProcessingAccelerator) return std::nullopt;
  const unsigned vendor = ReadHex(folder / "vendor").value_or(0);
  if (base_class == kDisplayController && std::ranges::count(kConsoleVendors, vendor) == 0) return DeviceKind::kGpu;
  // AMD's data-centre GPUs call themselves processing accelerators.
  if (base_class == kProcessingAccelerator && vendor == kAmd) return DeviceKind::kGpu;
  return std::nullopt;
}

std::optional<NumaId> NumaOf(const Path& folder, const std::vector<NumaNode>& nodes) {
  if (nodes.size() == 1) return nodes.front().id;
  if (const int stated = ReadDecimal(folder / "numa_node").value_or(-1); stated >= 0) {
    const auto id = static_cast<NumaId>(stated);
    if (std::ranges::count(nodes, id, &NumaNode::id) > 0) return id;
  }
  const CpuSet near = CpuSet::ParseMask(ReadAttribute(folder / "local_cpus").value_or(""));
  const auto is_near = [&](const NumaNode& node) { return node.cpus.Overlaps(near); };
  if (std::ranges::count_if(nodes, is_near) != 1) return std::nullopt;
  return std::ranges::find_if(nodes, is_near)->id;
}

// Behind a switch a device's path is host bridge, root port, upstream port, downstream port, ..., device.
// The outermost switch is the one that decides whether two devices can talk without crossing the CPU.
std::string SwitchOf(const Path& folder) {
  std::vector<std::string> hops;
  for (const Path& part : LinkTarget(folder)) {
    if (part.native().starts_with("pci")) {
      hops.clear();
    } else {
      hops.push_back(part);
    }
  }
  return hops.size() >= 4 ? hops[1] : "";
}

std::vector<NetworkInterface> InterfacesOf(const Path& folder) {
  Path net = folder / "net";
  for (const std::string& child : ListFolder(folder)) {
    if (child.starts_with("virtio")) net = folder / child / "net";
  }
  std::vector<NetworkInterface> interfaces;
  for (const std::string& name : ListFolder(net)) {
    // Drivers that do not track the link say "unknown", and work.
    const std::string state = ReadAttribute(net / name / "operstate").value_or("");
    const int speed = ReadDecimal(net / name / "speed").value_or(-1);
    interfaces.push_back({.name = name,
                          .index = ReadDecimal(net / name / "ifindex"),
                          .megabits_per_second = speed > 0 ? std::optional<int64_t>(speed) : std::nullopt,
                          .up = state == "up" || state == "unknown"});
  }
  return interfaces;
}

std::string NvidiaUuid(const Path& root, const std::string& address) {
  constexpr std::string_view kKey = "GPU UUID:";
  const std::string text = ReadAttribute(root / "proc/driver/nvidia/gpus" / address / "information").value_or("");
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with(kKey)) return std::string(Trim(line.substr(kKey.size())));
  }
  return "";
}

PciDevice ReadDevice(const Path& folder, DeviceKind kind, const std::vector<NumaNode>& nodes) {
  PciDevice device{.kind = kind,
                   .address = folder.filename(),
                   .name = folder.filename(),
                   .numa = NumaOf(folder, nodes),
                   .pcie_switch = SwitchOf(folder),
                   .driver = LinkTarget(folder / "driver").filename()};
  const auto vendor = ReadHex(folder / "vendor");
  const auto product = ReadHex(folder / "device");
  if (vendor && product) device.model = fmt::format("{:04x}:{:04x}", *vendor, *product);
  if (kind == DeviceKind::kNic) device.interfaces = InterfacesOf(folder);
  if (!device.interfaces.empty()) device.name = device.interfaces.front().name;
  if (const auto controllers = ListFolder(folder / "nvme"); !controllers.empty()) device.name = controllers.front();
  return device;
}

}  // namespace

std::vector<PciDevice> ProbePciDevices(const Path& root, const std::vector<NumaNode>& nodes) {
  const Path bus = root / "sys/bus/pci/devices";
  std::vector<PciDevice> devices;
  std::map<std::string, std::vector<std::string>> functions_by_port;
  for (const std::string& address : ListFolder(bus)) {
    const Path folder = bus / address;
    const auto kind = DeviceKindOf(folder);
    if (!kind) continue;
    if (const Path port = LinkTarget(folder / "physfn"); !port.empty()) {
      functions_by_port[port.filename()].push_back(address);
    } else {
      devices.push_back(ReadDevice(folder, *kind, nodes));
      if (kind == DeviceKind::kGpu) devices.back().uuid = NvidiaUuid(root, address);
    }
  }
  for (PciDevice& device : devices) device.virtual_functions = std::move(functions_by_port[device.address]);
  return devices;
}

std::optional<NumaId> NumaOfPciDevice(const Path& root, const std::string& address,
                                      const std::vector<NumaNode>& nodes) {
  const Path folder = root / "sys/bus/pci/devices" / address;
  return MayExist(folder) ? NumaOf(folder, nodes) : std::nullopt;
}

}  // namespace topology
