// Devices in the admission state. They stand as groups of like ones, without their ids: those differ from machine to
// machine, and some plugins have thousands.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cnr/admission/records.h"
#include "kube/kubelet/state.h"

namespace cnr {

class DeviceWriter {
 public:
  // Both must outlive this.
  DeviceWriter(const topology::Machine& machine, const kube::KubeletState& state);

  // Adds a word to the pod's record for each group of which it holds devices.
  void WriteHeld(const kube::DeviceMap& devices, RecordWriter& writer);
  // A record for each group. Call it after all WriteHeld.
  void WriteGroups(RecordWriter& writer) const;

 private:
  struct Kind {
    std::string resource;
    std::string nodes;
    std::string_view health;
    std::string traits;

    auto operator<=>(const Kind&) const = default;
  };
  struct Group {
    size_t position = 0;
    int64_t size = 0;
    std::map<std::string, unsigned> held;  // The numbers that ids have been given, in the order of their holders.
  };

  Group& GroupOf(const kube::DeviceId& device, const topology::NumaSet& nodes, std::string_view health);

  const kube::KubeletState& state_;
  std::map<std::string_view, const topology::PciDevice*> on_bus_;
  std::map<Kind, Group> groups_;
};

// Gives the devices ids of its own making.
class DeviceReader {
 public:
  // Adds the group's devices to `state`, and their place on the PCI bus to `on_bus` if the record has it.
  void ReadGroup(const Record& record, kube::KubeletState& state, std::vector<topology::PciDevice>& on_bus);
  // `word` is as WriteHeld wrote it.
  void ReadHeld(std::string_view word, kube::DeviceMap& devices);

 private:
  struct Group {
    std::string resource;
    topology::NumaSet nodes;
    int64_t size = 0;
    std::string id_prefix;
  };

  void Count(int64_t devices);

  std::vector<Group> groups_;
  int64_t count_ = 0;
};

}  // namespace cnr
