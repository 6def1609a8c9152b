// The state files of kubelets from 1.36, and DRA's. Those of 1.37 are written from its source.
#include "kube/kubelet/state_check.h"
#include "kube/kubelet/wire/pod_resources.pb.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "tests/unit/support/nodes.h"

namespace kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// As 1.37 writes it. `outer` are the keys that it leaves for an older kubelet.
std::string Wrapped(const std::string& content, const std::string& outer = "") {
  return fmt::format(R"({{{}"data": {}, "dataChecksum": 2}})", outer, Json(Yaml(content).Dump()).Dump());
}

TEST(NewerCpuFile, IsReadFromItsDataWithOrWithoutTheOldKeys) {
  const std::string content =
      "{policyName: static, defaultCpuSet: 0-1, entries: {u: {a: 2-3, b: 4-5}}, podEntries: {u: {cpuSet: 2-6}}, "
      "baselines: {u: {a: {baseline: '2'}}}}";
  for (const char* outer : {"", R"("policyName": "static", "defaultCpuSet": "0-7", "checksum": 1, )"}) {
    const CpuFile file = ParseCpuFile(Wrapped(content, outer));
    EXPECT_TRUE(file.is_static);
    EXPECT_EQ(file.shared_pool.ToString(), "0-1");
    EXPECT_EQ(file.entries.at("u").at("a").cpus.ToString(), "2-3");
    EXPECT_EQ(file.pools.at("u").cpus.ToString(), "2-6");
    EXPECT_THAT(file.unknown_keys, IsEmpty());
  }
}

TEST(NewerCpuFile, WhoseDataIsDamagedIsNotReadFromTheOldKeys) {
  EXPECT_THAT(FailureOf([] { ParseCpuFile(R"({"policyName": "static", "defaultCpuSet": "0-7", "data": "{\"pol"})"); }),
              HasSubstr("data: "));
}

TEST(NewerMemoryFile, HasPoolsWithOrWithoutData) {
  const std::string content =
      "{policyName: Static, machineState: {'0': {cells: [0], memoryMap: {memory: {allocatable: 8192, reserved: "
      "4096}}}}, "
      "podEntries: {u: {memoryBlocks: [{numaAffinity: [0], type: memory, size: 4096}]}}}";
  for (const std::string& text : {Yaml(content).Dump(), Wrapped(content)}) {
    const MemoryFile file = ParseMemoryFile(text);
    EXPECT_THAT(file.pools.at("u").memory, ElementsAre(MemoryBlock{"memory", 4096, Ids("0")}));
    EXPECT_EQ(file.books.at(0_numa).pools.at("memory").used, 4096);
  }
}

TEST(NewerCpuFile, NotesKeysThatItDoesNotKnowInsideAndOutsideItsData) {
  const CpuFile file =
      ParseCpuFile(Wrapped("{policyName: static, defaultCpuSet: '0', leases: {u: 1}, idle: {}}", R"("version": 5, )"));
  EXPECT_THAT(file.unknown_keys, ElementsAre("version", "leases"));
}

TEST(NewerPodList, HasThePodsPool) {
  wire::ListReply reply;
  wire::Pod& pod = *reply.add_pods();
  pod.add_cpus(3);
  pod.add_memory()->set_bytes(4096);
  const Holding pool = ParsePodList(reply.SerializeAsString()).at({}).at(kPoolEntry);
  EXPECT_EQ(pool.cpus.ToString(), "3");
  EXPECT_EQ(pool.memory.at(0).size, 4096);
}

TEST(DraFile, GivesEachPreparedDevicesUsers) {
  const Json data = Yaml(R"(
kind: DRACheckpoint
apiVersion: checkpoint.dra.kubelet.k8s.io/v1
ClaimInfoStateList:
- {Namespace: ns, PodUIDs: {a: {}, b: {}}, DriverState: {d: {Devices: [{PoolName: p, DeviceName: one}]}}}
- {Namespace: ns, PodUIDs: {c: {}}, DriverState: {d: {Devices: null}}}
- {Namespace: ns, PodUIDs: {}, DriverState: {d: {Devices: [{PoolName: p, DeviceName: two}]}}})");
  const PreparedDevices prepared = ParseDraFile(Json::Object().Add("Data", data.Dump()).Add("Checksum", 1).Dump());
  using User = PreparedDevices::User;
  ASSERT_EQ(prepared.users.size(), 2);
  EXPECT_THAT(prepared.users.at({"d", "p", "one"}), ElementsAre(User{"ns", "a"}, User{"ns", "b"}));
  EXPECT_THAT(prepared.users.at({"d", "p", "two"}), ElementsAre(User{"ns", ""}));
  EXPECT_THAT(prepared.pods, ElementsAre("a", "b", "c"));
}

TEST(DraFile, OfAnotherFormatIsNeverReadAsEmpty) {
  for (const char* rest : {"v2", "v1, ClaimInfoStateList: [{Drivers: {d: {Devices: []}}}]",
                           "v1, ClaimInfoStateList: [{DriverState: {d: {Results: []}}}]"}) {
    const Json data = Yaml(fmt::format("{{apiVersion: checkpoint.dra.kubelet.k8s.io/{}}}", rest));
    EXPECT_THAT(FailureOf([&] { ParseDraFile(Json::Object().Add("Data", data.Dump()).Dump()); }),
                HasSubstr("a format that we do not know"));
  }
}

TEST(StateCheck, NamesWhatHasChangedAboutTheCpus) {
  const auto cause = [](const char* shared, const char* reserved) {
    StateFiles files{.cpu = {.is_static = true, .shared_pool = Ids(shared)}};
    files.cpu.entries["u"]["app"].cpus = Ids("1");
    return WhyStateWouldBeRefused(files, MachineOf({}),
                                  KubeletConfig{.static_cpus = true, .reserved_cpus = Ids(reserved)})
        .cause;
  };
  EXPECT_EQ(cause("0,2-15", "0"), "");
  EXPECT_EQ(cause("2-15", "0"), "") << "as under strict-cpu-reservation";
  EXPECT_THAT(cause("0,2-11", "0"), HasSubstr("lacks the CPUs 12-15"));
  EXPECT_THAT(cause("0,2-17", "0"), HasSubstr("16-17, which are not online"));
  EXPECT_THAT(cause("0,2-15", "0-1"), HasSubstr("pods hold the CPUs 1, which are now reserved"));
}

}  // namespace
}  // namespace kube
