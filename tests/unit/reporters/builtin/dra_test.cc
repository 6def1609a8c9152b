#include "reporters/builtin/reporter.h"
#include "tests/unit/support/nodes.h"

namespace reporters {
namespace {

using testing::ElementsAre;

// On a node with a GPU on NUMA node 1, and a NIC with one virtual function on node 0.
class DraReport : public testing::Test {
 protected:
  void AddSlice(const std::string& spec, int generation = 1) {
    const std::string name = std::to_string(slices_.size());
    slices_[name] = kube::ReadResourceSlice(
        Yaml(fmt::format("{{metadata: {{name: '{}'}}, spec: {{driver: d, pool: {{name: p, generation: {}}}, {}}}}}",
                         name, generation, spec))
            .View());
  }

  // "path to the zone=allocatable" for each device.
  std::vector<std::string> Published() const {
    TestNode node;
    node.spec.machine.devices = {
        {.kind = topology::DeviceKind::kGpu, .address = "0000:8a:00.0", .name = "card", .numa = 1_numa},
        {.address = "0000:10:00.0", .name = "eth0", .numa = 0_numa, .virtual_functions = {"0000:10:00.1"}}};
    snapshot::Snapshot snapshot = node.Description();
    snapshot.dra_devices = std::make_shared<const kube::DraDevices>(kube::CurrentDevices(slices_));
    snapshot.kubelet = std::make_shared<const kube::KubeletState>(kube::KubeletState{.prepared = prepared_});
    std::vector<std::string> lines;
    Describe(ReportDra(snapshot).zones, "", lines);
    return lines;
  }

  static void Describe(const cnr::Zones& zones, const std::string& above, std::vector<std::string>& lines) {
    for (const auto& [id, zone] : zones) {
      const std::string path = above + " " + id.name;
      const auto& allocatable = zone.resources.allocatable;
      if (zone.attributes.contains("dra_device"))
        lines.push_back(path.substr(1) + "=" + (allocatable ? allocatable->at("d/device").ToString() : "unknown"));
      Describe(zone.children, path, lines);
    }
  }

  std::map<std::string, kube::ResourceSlice> slices_;
  kube::PreparedDevices prepared_;
};

TEST_F(DraReport, FindsTheHardwareHoweverADriverWritesItsAddress) {
  for (const char* attribute : {"resource.kubernetes.io/pciBusID: {string: '0000:8a:00.0'}",
                                "pcieBusID: {string: '00000000:8A:00.0'}", "pciAddr: {string: '8a:00.0'}"}) {
    slices_.clear();
    AddSlice(fmt::format("devices: [{{name: a, attributes: {{{}}}}}]", attribute));
    EXPECT_THAT(Published(), ElementsAre("1 1 card=1")) << attribute;
  }
}

TEST_F(DraReport, PutsAVirtualFunctionUnderItsPortAndTheRestByTheirAttributes) {
  AddSlice(R"(devices: [{name: vf, attributes: {dra.net/pciAddress: {string: '0000:10:00.1'}}},
      {name: cpus, attributes: {dra.cpu/numaNodeID: {int: 1}}},
      {name: listed, attributes: {resource.kubernetes.io/numaNode: {ints: [1, 0]}}},
      {name: unknown, attributes: {dra.net/numaNode: {int: -1}, pciBusID: {string: ../../x}}},
      {name: wrong, attributes: {numa: {int: 7}}}])");
  EXPECT_THAT(Published(),
              ElementsAre("d/p/unknown=1", "d/p/wrong=1", "0 eth0 d/p/vf=1", "1 1 d/p/cpus=1", "1 1 d/p/listed=1"));
}

TEST_F(DraReport, ShowsNoPartitionAsFreeWhoseCountersAreTaken) {
  const auto partition = [](const char* name, int memory) {
    return fmt::format(
        "{{name: {}, attributes: {{pciBusID: {{string: '0000:8a:00.0'}}}}, consumesCounters: [{{counterSet: gpu, "
        "counters: {{memory: {{value: {}Gi}}}}}}]}}",
        name, memory);
  };
  AddSlice("sharedCounters: [{name: gpu, counters: {memory: {value: 80Gi}}}]");
  AddSlice(fmt::format("devices: [{}, {}, {}]", partition("left", 40), partition("right", 40), partition("whole", 80)));
  prepared_.users[{"d", "p", "left"}] = {{"ns", "uid"}};
  EXPECT_THAT(Published(), ElementsAre("1 1 card d/p/left=1", "1 1 card d/p/right=1", "1 1 card d/p/whole=0"));

  AddSlice("sharedCounters: [{name: gpu, counters: {memory: {value: 80Gi}}}]", 2);
  AddSlice(fmt::format("devices: [{}]", partition("whole", 80)), 2);
  EXPECT_THAT(Published(), ElementsAre("d/p/left=0", "1 1 card=unknown")) << "the held one has left its slice";
}

TEST_F(DraReport, TakesThePoolsNewestGenerationAndCountsOutTaintedDevices) {
  AddSlice("devices: [{name: old}]", 1);
  AddSlice("devices: [{name: noted, taints: [{effect: None}]}, {name: sick, taints: [{effect: NoSchedule}]}]", 2);
  EXPECT_THAT(Published(), ElementsAre("d/p/noted=1", "d/p/sick=0"));
}

}  // namespace
}  // namespace reporters
