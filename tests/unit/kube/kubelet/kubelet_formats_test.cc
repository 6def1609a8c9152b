#include "io/http/grpc.h"
#include "kube/kubelet/pod_resources.h"
#include "kube/kubelet/state_files.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

io::HttpReply GrpcSuccess(std::string body) {
  return {.status = 200, .headers = {{"grpc-status", "0"}}, .body = std::move(body)};
}

TEST(Grpc, FramesARequestWithItsBigEndianLength) {
  const std::string message(258, 'm');
  const io::HttpRequest request = io::GrpcRequest("kubelet.sock", kListMethod, message);
  EXPECT_EQ(request.body, "\0\0\0\1\2"s + message);
  EXPECT_EQ(request.method, "POST");
  EXPECT_EQ(request.url, "http://localhost/v1.PodResourcesLister/List");
  EXPECT_THAT(request.headers, Contains("content-type: application/grpc"));
  EXPECT_EQ(request.unix_socket, "kubelet.sock");
  EXPECT_TRUE(request.http2);
}

TEST(Grpc, UnframesAReply) {
  EXPECT_EQ(io::GrpcMessage(GrpcSuccess("\0\0\0\0\2hi"s)), "hi");
  EXPECT_EQ(io::GrpcMessage(GrpcSuccess("\0\0\0\0\0"s)), "");
}

TEST(Grpc, ABrokenReplyIsNeverAnEmptyMessage) {
  const std::vector<std::pair<io::HttpReply, std::string>> cases = {
      {{.failure = "refused"}, "refused"},
      {{.status = 200, .body = "\0\0\0\0\0"s}, "no gRPC status"},
      {{.status = 200, .headers = {{"grpc-status", "8"}, {"grpc-message", "too%20many"}}}, "8: too many"},
      {GrpcSuccess(""), "not one"},
      {GrpcSuccess("\0\0\0\0\3hi"s), "not one"},
      {GrpcSuccess("\0\0\0\0\1hi"s), "not one"},
      {GrpcSuccess("\1\0\0\0\2hi"s), "not one"},
  };
  for (const auto& c : cases) EXPECT_THAT(FailureOf([&] { io::GrpcMessage(c.first); }), HasSubstr(c.second));
}

// Protobuf's wire format, written out so that the field numbers are checked against the kubelet's.
std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value > 0x7f; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}
std::string Number(uint64_t field, int64_t value) { return Varint(field << 3U) + Varint(static_cast<uint64_t>(value)); }
std::string Field(uint64_t field, const std::string& bytes) {
  return Varint((field << 3U) | 2U) + Varint(bytes.size()) + bytes;
}
std::string OnNode(int64_t id) { return Field(1, id == 0 ? "" : Number(1, id)); }
std::string Gpu(const std::string& id, const std::string& nodes) {
  return Field(1, "gpu") + Field(2, id) + (nodes.empty() ? "" : Field(3, nodes));
}

TEST(PodResources, ReadsAList) {
  const std::string memory = Field(1, "memory") + Number(2, 5 * kGi) + Field(3, OnNode(0) + OnNode(1));
  const std::string app = Field(1, "app") + Field(2, Gpu("a", OnNode(1))) + Field(3, Varint(200) + Varint(3)) +
                          Field(4, memory) + Field(5, Field(2, "claim"));
  const PodList list = ParsePodList(Field(1, Field(1, "web") + Field(2, "shop") + Field(3, app)) +
                                    Field(1, Field(1, "idle") + Field(2, "shop") + Field(3, Field(1, "app"))));
  const Holding expected{Ids("3,200"), {{"memory", 5 * kGi, Ids("0-1")}}, {{{"gpu", "a"}, Ids("1")}}};
  EXPECT_EQ(list.at({"shop", "web"}).at("app"), expected);
  EXPECT_TRUE(list.at({"shop", "idle"}).at("app").empty());
}

TEST(PodResources, ADeviceOnTwoNodesIsOneAndOddTopologiesAreNone) {
  const Allocatable allocatable =
      ParseAllocatable(Field(1, Gpu("both", OnNode(0))) + Field(1, Gpu("both", OnNode(1))) + Field(1, Gpu("bare", "")) +
                       Field(1, Gpu("negative", OnNode(-1))) + Field(1, Gpu("huge", OnNode(kGi))) + Field(2, "\2\1"));
  const DeviceMap expected = {
      {{"gpu", "both"}, Ids("0-1")}, {{"gpu", "bare"}, {}}, {{"gpu", "negative"}, {}}, {{"gpu", "huge"}, {}}};
  EXPECT_EQ(allocatable.devices, expected);
  EXPECT_EQ(allocatable.cpus, Ids("1-2"));
}

TEST(PodResources, ATruncatedMessageIsAnError) {
  EXPECT_THROW(ParsePodList(Field(1, Field(1, "web")).substr(0, 4)), std::runtime_error);
}

TEST(StateFiles, ReadsTheCpuManagers) {
  const CpuFile file = ParseCpuFile(
      R"({"policyName":"static","defaultCpuSet":"0,3,7","entries":{"uid":{"init":"4","app":"1,5"}},"checksum":1})");
  EXPECT_TRUE(file.is_static);
  EXPECT_EQ(file.shared_pool, Ids("0,3,7"));
  EXPECT_EQ(file.entries.at("uid").at("init").cpus, Ids("4"));
  EXPECT_EQ(file.entries.at("uid").at("app").cpus, Ids("1,5"));
}

TEST(StateFiles, ReadsTheMemoryManagers) {
  const MemoryFile file = ParseMemoryFile(R"({"policyName":"Static","checksum":1,
    "machineState":{"8":{"numberOfAssignments":1,"cells":[8,9],"memoryMap":
      {"memory":{"total":100,"systemReserved":10,"allocatable":90,"reserved":30,"free":60}}}},
    "entries":{"uid":{"app":[{"numaAffinity":[8,9],"type":"memory","size":30}]}}})");
  EXPECT_TRUE(file.is_static);
  const MemoryBooks books = {{8_numa, {.pools = {{"memory", {90, 30}}}, .assignments = 1, .group = Ids("8-9")}}};
  EXPECT_EQ(file.books, books);
  EXPECT_THAT(file.entries.at("uid").at("app").memory, ElementsAre(MemoryBlock{"memory", 30, Ids("8-9")}));
}

TEST(StateFiles, ReadsTheDeviceManagers) {
  const DeviceFile file = ParseDeviceFile(R"({"Checksum":1,"Data":{"RegisteredDevices":{"gpu":["a","b"]},
    "PodDeviceEntries":[
      {"PodUID":"uid","ContainerName":"app","ResourceName":"gpu","DeviceIDs":{"0":["a"],"1":["a"]},"AllocResp":""},
      {"PodUID":"uid","ContainerName":"app","ResourceName":"vf","DeviceIDs":{"-1":["a"]},"AllocResp":""}]}})");
  const DeviceMap expected = {{{"gpu", "a"}, Ids("0-1")}, {{"vf", "a"}, {}}};
  EXPECT_EQ(file.entries.at("uid").at("app").devices, expected);
}

TEST(StateFiles, ManagersThatAreOffHoldNothing) {
  const StateFiles files{ParseCpuFile(R"({"policyName":"none","defaultCpuSet":"","checksum":1})"),
                         ParseMemoryFile(R"({"policyName":"None","machineState":{},"checksum":1})"),
                         ParseDeviceFile(R"({"Data":{"PodDeviceEntries":null,"RegisteredDevices":{}},"Checksum":1})")};
  EXPECT_FALSE(files.cpu.is_static);
  EXPECT_FALSE(files.memory.is_static);
  EXPECT_THAT(files.Entries(), IsEmpty());
}

TEST(StateFiles, ANewKeyThatIsEmptyHidesNothing) {
  EXPECT_THAT(
      ParseCpuFile(R"({"policyName":"static","defaultCpuSet":"0","entries":{"uid":{"app":"1"}},"pods":{}})").entries,
      ElementsAre(Key("uid")));
}

TEST(StateFiles, AnythingElseIsAnErrorAndNeverEmpty) {
  for (const char* text : {"", "null", "{}", "[]", R"({"policyName":"sta)", R"({"data":"{}","checksum":1})"}) {
    EXPECT_THROW(ParseCpuFile(text), std::runtime_error) << text;
    EXPECT_THROW(ParseMemoryFile(text), std::runtime_error) << text;
    EXPECT_THROW(ParseDeviceFile(text), std::runtime_error) << text;
  }
}

template <typename Parse>
void ExpectRefusals(const Parse& parse, const std::vector<Refusal>& cases) {
  for (const Refusal& c : cases) EXPECT_THAT(FailureOf([&] { parse(Yaml(c.input).Dump()); }), HasSubstr(c.message));
}

TEST(StateFiles, AnUnknownFormatIsRefusedByField) {
  ExpectRefusals(ParseCpuFile, {{"{policyName: dynamic, defaultCpuSet: ''}", "policyName"},
                                {"{policyName: static}", "defaultCpuSet"},
                                {"{policyName: static, defaultCpuSet: '0', entries: {id: '1'}}", "entries.id"}});
  ExpectRefusals(
      ParseMemoryFile,
      {{"{policyName: BestEffort}", "policyName"},
       {"{policyName: Static, machineState: {}}", "machineState"},
       {"{policyName: Static, machineState: {first: {memoryMap: {}}}}", "machineState.first"},
       {"{policyName: Static, machineState: {0: {memoryMap: {memory: {allocatable: 1}}}}}", "reserved"},
       {"{policyName: None, entries: {uid: {app: [{type: memory, size: -1, numaAffinity: [0]}]}}}", "size"}});
  ExpectRefusals(
      ParseDeviceFile,
      {{"Data: {Allocations: [1]}", "Data.Allocations"},
       {"Data: {PodDeviceEntries: [{PodUID: a, ContainerName: b, ResourceName: c, DeviceIDs: [d]}]}", "DeviceIDs"}});
}

}  // namespace
}  // namespace kube
