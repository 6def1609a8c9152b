#include "estimator/templates/gce/gce.h"

#include <fmt/core.h>

#include "estimator/templates/template_json.h"
#include "tests/unit/support/values.h"

namespace estimator {
namespace {

using kube::Taint;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using testing::Pair;

constexpr const char* kZone = "europe-west4-b";

NodeTemplate OfType(const std::string& type, const std::string& kube_env = "") {
  return TemplateOf({.machine_type = type, .zone = kZone, .env = ParseKubeEnv(kube_env)}, {}, {});
}

NodeTemplate OfProperties(const std::string& properties) {
  return TemplateOf(ReadInstanceTemplate(Yaml("{name: pool, properties: {" + properties + "}}").View()), {}, {});
}

// The capacity that pods cannot have, in millicores or bytes.
int64_t WithheldOn(const NodeTemplate& made, const std::string& resource) {
  const kube::Node node = NodeFor(made.spec);
  const kube::Quantity amount = node.capacity.at(resource) - node.allocatable.at(resource);
  return resource == "cpu" ? amount.MilliValue() : amount.Value();
}

std::pair<int64_t, int64_t> CpusAndMebibytes(const std::optional<MachineType>& type) {
  return type ? std::pair(type->cpus, type->memory / kMi) : std::pair<int64_t, int64_t>();
}

TEST(GceKubeEnv, BothFormsSayTheSame) {
  for (const char* text :
       {"AUTOSCALER_ENV_VARS: node_labels=a=1,b=;node_taints=t=x:NoSchedule;kube_reserved=cpu=1,memory=2Gi;"
        "evictionHard=memory.available=1Gi",
        "NODE_LABELS: a=1,b=\nNODE_TAINTS: t=x:NoSchedule\n"
        "KUBELET_TEST_ARGS: --v=2 --kube-reserved=cpu=1,memory=2Gi --eviction-hard=memory.available<1Gi",
        "KUBELET_ARGS: --node-labels a=1,b= --anonymous-auth --register-with-taints=t=x:NoSchedule "
        "--kube-reserved=\"cpu=1,memory=2Gi\" --eviction-hard 'memory.available<1Gi'"}) {
    SCOPED_TRACE(text);
    const KubeEnv env = ParseKubeEnv(text);
    EXPECT_THAT(env.labels, ElementsAre(Pair("a", "1"), Pair("b", "")));
    EXPECT_THAT(env.taints, ElementsAre(Taint{"t", "x", "NoSchedule"}));
    EXPECT_THAT(env.kubelet, IsJson("{kubeReserved: {cpu: '1', memory: 2Gi}, evictionHard: {memory.available: 1Gi}}"));
  }
}

TEST(GceKubeEnv, ValuesMaySpanLines) {
  const KubeEnv env = ParseKubeEnv(R"(
BANNER: |
  NODE_TAINTS: this line is no key
AUTOSCALER_ENV_VARS: kube_reserved=cpu=80m;
  node_labels=a=1
KUBELET_ARGS: >
  --v=2
  --max-pods=32
)");
  EXPECT_THAT(env.labels, ElementsAre(Pair("a", "1")));
  EXPECT_THAT(env.taints, IsEmpty());
  EXPECT_THAT(env.kubelet, IsJson("{kubeReserved: {cpu: 80m}, maxPods: 32}"));
}

TEST(GceKubeEnv, TheNewerFormWinsValueByValue) {
  const KubeEnv env = ParseKubeEnv(
      "AUTOSCALER_ENV_VARS: node_labels=form=new;os=windows;arch=arm64;os_distribution=ubuntu;"
      "extended_resources=a.b/c=3\nNODE_LABELS: form=old,more=1\nNODE_TAINTS: old:NoExecute");
  EXPECT_THAT(env.labels, ElementsAre(Pair("form", "new")));
  EXPECT_THAT(env.taints, ElementsAre(Taint{"old", "", "NoExecute"}));
  EXPECT_EQ(env.extended_resources, Amounts("a.b/c: 3"));
  EXPECT_THAT((std::vector{env.os, env.arch, env.distribution}), ElementsAre("windows", "arm64", "ubuntu"));
}

TEST(GceKubeEnv, AnEmptyListIsNoError) {
  for (const char* text : {"", "NODE_LABELS: ''\nNODE_TAINTS:", "AUTOSCALER_ENV_VARS: node_labels=;node_taints=;"}) {
    EXPECT_THAT(ParseKubeEnv(text).labels, IsEmpty()) << text;
    EXPECT_THAT(ParseKubeEnv(text).taints, IsEmpty()) << text;
  }
}

TEST(GceKubeEnv, ReservationsAndLabelsNeedNoTaintsBesideThem) {
  const NodeTemplate made =
      OfType("e2-standard-8", "AUTOSCALER_ENV_VARS: kube_reserved=cpu=70m,memory=1019Mi;node_labels=pool=a,tier=b");
  EXPECT_EQ(made.spec.config.kube_reserved, Amounts("cpu: 70m, memory: 1019Mi"));
  EXPECT_THAT(made.spec.labels, IsSupersetOf({Pair("pool", "a"), Pair("tier", "b")}));
  EXPECT_THAT(made.spec.taints, IsEmpty());
  EXPECT_THAT(made.assumptions, Not(Contains(HasSubstr("brackets"))));
}

TEST(GceKubeEnv, ATaintIsItsKeyAndEffectAndTheyAreSorted) {
  EXPECT_THAT(ParseKubeEnv("NODE_TAINTS: z=1:NoSchedule,k:NoSchedule,k:NoExecute,z=2:NoSchedule").taints,
              ElementsAre(Taint{"k", "", "NoExecute"}, Taint{"k", "", "NoSchedule"}, Taint{"z", "2", "NoSchedule"}));
}

TEST(GceKubeEnv, AMistakeIsRefusedWithItsPlace) {
  const std::vector<Refusal> refusals = {{"NODE_TAINTS: a=b", "NODE_TAINTS: \"a=b\" is not a taint"},
                                         {"NODE_LABELS: alone", "NODE_LABELS: "},
                                         {"AUTOSCALER_ENV_VARS: alone", "AUTOSCALER_ENV_VARS: "},
                                         {"AUTOSCALER_ENV_VARS: extended_resources=a.b/c=x", "extended_resources: "},
                                         {"AUTOSCALER_ENV_VARS: kube_reserved=cpu=x", "kube-env: kubeReserved.cpu: "},
                                         {"KUBELET_ARGS: --max-pods=many", "kube-env: maxPods: "}};
  for (const Refusal& refusal : refusals)
    EXPECT_THAT(FailureOf([&] { OfType("n2-standard-4", refusal.input); }), HasSubstr(refusal.message));
}

TEST(GceSizes, ACustomTypesNameGivesItsSize) {
  const std::vector<std::tuple<const char*, int64_t, int64_t>> rows = {{"custom-6-23040", 6, 23040},
                                                                       {"n2-custom-8-16384", 8, 16384},
                                                                       {"n2d-custom-2-65536-ext", 2, 65536},
                                                                       {"e2-custom-micro-1024", 2, 1024},
                                                                       {"e2-custom-small-3072", 2, 3072},
                                                                       {"e2-custom-medium-6144", 2, 6144},
                                                                       {"n2-standard-8", 0, 0}};
  for (const auto& [name, cpus, mebibytes] : rows)
    EXPECT_EQ(CpusAndMebibytes(CustomMachineType(name)), std::pair(cpus, mebibytes)) << name;
  for (const char* name : {"custom", "custom-4", "custom-0-1024", "n2-custom-four-1024", "custom-4-1024-more"})
    EXPECT_THAT(FailureOf([&] { CustomMachineType(name); }), HasSubstr("is not a custom machine type")) << name;
}

TEST(GceSizes, GkeReservesOverOneOfASharedCoreTypesTwoCpus) {
  for (const char* type : {"e2-medium", "e2-custom-small-2048"})
    EXPECT_EQ(WithheldOn(OfType(type), "cpu"), 1060) << type;
}

TEST(GceSizes, GkeReservesMuchOfTheBootDisk) {
  const NodeTemplate made =
      OfProperties("machineType: n2-standard-4, disks: [{boot: true, initializeParams: {diskSizeGb: 100}}]");
  EXPECT_EQ(made.spec.config.kube_reserved.at("ephemeral-storage").Value(), 41 * kGi);
  EXPECT_EQ(DiskAsSold(int64_t{98'831'908} * 1024, "cos"), 100 * kGi);
  EXPECT_EQ(ReservedOfDisk(10 * kGi), 5 * kGi);
  EXPECT_EQ(ReservedOfDisk(1000 * kGi), 100 * kGi);
}

TEST(GceKubeEnv, TaintsOfANodesStartAreLeftOut) {
  EXPECT_THAT(OfType("n2-standard-4",
                     "NODE_TAINTS: startup-taint.cluster-autoscaler.kubernetes.io/disk=x:NoSchedule,t=x:NoSchedule")
                  .spec.taints,
              ElementsAre(Taint{"t", "x", "NoSchedule"}));
}

TEST(GceKubeEnv, EachPartitionOfAGpuIsADevice) {
  for (const auto& [size, devices] : {std::pair("1g.5gb", 14), {"1g.10gb", 8}, {"2g.10gb", 6}, {"7g.40gb", 2}}) {
    const GceInstance instance{
        .machine_type = "n2-standard-4",
        .accelerators = {{"nvidia-tesla-a100", 2}},
        .env = ParseKubeEnv(fmt::format("NODE_LABELS: cloud.google.com/gke-gpu-partition-size={}", size))};
    EXPECT_EQ(TemplateOf(instance, {}, {}).spec.more_capacity.at("nvidia.com/gpu").Value(), devices) << size;
  }
}

TEST(GceSizes, OnlyTheRegularFamiliesAreGuessedFromTheirNames) {
  const std::vector<std::tuple<const char*, int64_t, int64_t>> rows = {{"n1-standard-1", 1, 3840},
                                                                       {"n1-highcpu-2", 2, 1843},
                                                                       {"n1-highmem-4", 4, 26624},
                                                                       {"n2d-highmem-16", 16, 131072},
                                                                       {"e2-standard-4", 4, 16384},
                                                                       {"n2-highmem-128", 128, 884736},
                                                                       {"n2-standard-128", 128, 524288},
                                                                       {"n2d-standard-224", 224, 917504},
                                                                       {"n2d-highmem-224", 0, 0},
                                                                       {"c3-standard-8", 0, 0},
                                                                       {"small", 0, 0}};
  for (const auto& [name, cpus, mebibytes] : rows)
    EXPECT_EQ(CpusAndMebibytes(CommonMachineType(name)), std::pair(cpus, mebibytes)) << name;
  EXPECT_THAT(OfType("n2-standard-4").assumptions, Contains(HasSubstr("taken from its name")));
  EXPECT_THAT(FailureOf([] { OfType("c3-standard-8"); }), HasSubstr("--machine-types FILE"));
}

TEST(GceSizes, AreFoundInEveryFormOfOutput) {
  for (const char* text :
       {"guestCpus: 2\nmemoryMb: 7680\nname: x-2\n",
        "---\nguestCpus: 22\nmemoryMb: 1024\nname: x-22\n---\nguestCpus: 2\nmemoryMb: 7680\nname: x-2\n",
        R"([{"name": "x-22", "guestCpus": 22, "memoryMb": 1}, {"name": "x-2", "guestCpus": 2, "memoryMb": 7680}])",
        "NAME  ZONE   CPUS  MEMORY_GB  DEPRECATED\nx-22  a-b-c  22    1.00\nx-2   a-b-c  2     7.50\n"}) {
    EXPECT_THAT(CpusAndMebibytes(FindMachineType(text, "x-2")), Pair(2, 7680)) << text;
    EXPECT_THAT(FailureOf([&] { FindMachineType(text, "x"); }), HasSubstr("no machine type named \"x\"")) << text;
  }
  EXPECT_THAT(FailureOf([] { FindMachineType("{name: x, guestCpus: 2}", "x"); }), HasSubstr("memoryMb: "));
}

TEST(GceSizes, EachBracketAppliesToItsOwnPart) {
  const std::vector<std::tuple<int64_t, int64_t, const char*>> rows = {
      {1, 614, "cpu: 60m, memory: 255Mi"},     {1, 1000, "cpu: 60m, memory: 255Mi"},
      {1, 2000, "cpu: 60m, memory: 500Mi"},    {2, 4096, "cpu: 70m, memory: 1019Mi"},
      {3, 8000, "cpu: 75m, memory: 1800Mi"},   {4, 16384, "cpu: 80m, memory: 2623Mi"},
      {8, 128000, "cpu: 90m, memory: 9320Mi"}, {96, 228000, "cpu: 310m, memory: 11320Mi"}};
  for (const auto& [cpus, mebibytes, reserved] : rows)
    EXPECT_EQ(ReservedByBrackets({cpus, mebibytes * kMi}), Amounts(reserved)) << mebibytes;
}

TEST(GceSizes, TheKernelTakesItsShareOfWhatIsSold) {
  // The last is in MiB.
  const std::vector<std::tuple<int64_t, const char*, const char*, double>> rows = {
      {3, "other", "amd64", 48 + 16 + 8},
      {8, "other", "amd64", 128 + 16 + 64 + 8},
      {16, "other", "amd64", 256 + 16 + 64},
      {16, "cos", "amd64", 336 + 28.672},
      {16, "ubuntu_containerd", "arm64", 336 + 28.672 + 4},
      {16, "cos_containerd", "arm64", (336 + 28.672) * 0.9971},
      {256, "cos", "amd64", 4096 + 16 + 64 + 248}};
  for (const auto& [gibibytes, distribution, arch, taken] : rows) {
    const int64_t sold = gibibytes * kGi;
    EXPECT_NEAR(static_cast<double>(sold - MemoryAfterKernel(sold, distribution, arch)) / kMi, taken, 0.01)
        << gibibytes << distribution << arch;
  }
  EXPECT_EQ(MemoryAfterKernel(kMi, "cos", "amd64"), 0);
  EXPECT_EQ(OfType("n2-standard-4").spec.machine.Memory(), MemoryAfterKernel(16 * kGi, "cos", "amd64"));
}

TEST(GceSizes, TheImageTakesItsShareOfTheDisk) {
  EXPECT_NEAR(static_cast<double>(DiskAfterImage(100 * kGi, "cos")) / kGi, 100 - 1.56 - 4.15, 0.01);
  EXPECT_NEAR(static_cast<double>(DiskAfterImage(100 * kGi, "ubuntu")) / kGi, 100 - 3.08 - 0.17, 0.01);
  EXPECT_EQ(DiskAfterImage(kGi, "cos"), 0);
}

TEST(GceTemplate, WithoutAStatedReservationTheBracketsAreUsedAndNamed) {
  const NodeTemplate made = OfType("n2-standard-4");
  EXPECT_EQ(WithheldOn(made, "cpu"), 80);
  EXPECT_EQ(WithheldOn(made, "memory"), (2623 + 100) * kMi);
  EXPECT_THAT(made.assumptions, Contains(HasSubstr("marginal brackets, with steps of 1000 MiB")));
}

TEST(GceTemplate, EachEvictionThresholdThatIsNotStatedHasItsDefault) {
  const auto made = [](const std::string& thresholds) {
    const NodeTemplate node = OfProperties(fmt::format(
        "machineType: n2-standard-4, disks: [{{boot: true, initializeParams: {{diskSizeGb: '100'}}}}], metadata: "
        "{{items: [{{key: kube-env, value: 'AUTOSCALER_ENV_VARS: kube_reserved=cpu=1;evictionHard={}'}}]}}",
        thresholds));
    return ReadTemplate(ToJson(node).View());
  };
  const auto disk = static_cast<double>(DiskAfterImage(100 * kGi, "cos"));
  const auto share = [&](const NodeTemplate& node) {
    return static_cast<double>(WithheldOn(node, "ephemeral-storage")) / disk;
  };
  EXPECT_EQ(WithheldOn(made("nodefs.available=25%"), "memory"), 100 * kMi);
  EXPECT_NEAR(share(made("nodefs.available=25%")), 0.25, 1e-6);
  EXPECT_EQ(WithheldOn(made("memory.available=1Gi"), "memory"), kGi);
  EXPECT_NEAR(share(made("memory.available=1Gi")), 0.1, 1e-6);
}

TEST(GceTemplate, SystemReservationsAndHugepagesCountAndNothingIsNegative) {
  NodeTemplate made = OfType("n2-standard-4", "KUBELET_ARGS: --kube-reserved=cpu=3 --system-reserved=cpu=2,memory=1Gi");
  SpreadHugepages(kGi, 2, made.spec.machine);
  EXPECT_EQ(WithheldOn(made, "memory"), (3 * kGi) + (100 * kMi));
  EXPECT_TRUE(NodeFor(made.spec).allocatable.at("cpu").IsZero());
}

TEST(GceTemplate, PodsAndExtendedResourcesAreAsStated) {
  const kube::Node node = NodeFor(
      OfType("n2-standard-4", "MAX_PODS_PER_NODE: 64\nAUTOSCALER_ENV_VARS: extended_resources=a.b/c=3,a.b/d=1Gi").spec);
  EXPECT_THAT(node.allocatable, IsSupersetOf(Amounts("pods: 64, a.b/c: 3, a.b/d: 1Gi")));
  EXPECT_EQ(NodeFor(OfType("n2-standard-4").spec).allocatable.at("pods").Value(), 110);
}

TEST(GceTemplate, HasTheGenericLabels) {
  EXPECT_EQ(OfType("n2-standard-4").spec.labels, (StringMap{{"kubernetes.io/arch", "amd64"},
                                                            {"kubernetes.io/os", "linux"},
                                                            {"kubernetes.io/hostname", "n2-standard-4"},
                                                            {"node.kubernetes.io/instance-type", "n2-standard-4"},
                                                            {"topology.kubernetes.io/region", "europe-west4"},
                                                            {"topology.kubernetes.io/zone", kZone},
                                                            {"topology.gke.io/zone", kZone}}));
  EXPECT_THAT(OfType("n2-standard-4", "AUTOSCALER_ENV_VARS: os=windows;arch=arm64").spec.labels,
              IsSupersetOf({Pair("kubernetes.io/os", "windows"), Pair("kubernetes.io/arch", "arm64")}));
  const NodeTemplate zoneless = OfProperties("machineType: n2-standard-4");
  EXPECT_THAT(zoneless.spec.labels, Not(Contains(Key("topology.kubernetes.io/zone"))));
  EXPECT_THAT(zoneless.assumptions, Contains(HasSubstr("no zone was given")));
  EXPECT_THAT(FailureOf([] { TemplateOf({.machine_type = "n2-standard-4", .zone = "europe-west4"}, {}, {}); }),
              HasSubstr("is not a zone"));
}

TEST(GceTemplate, ALabelWithTwoValuesIsAnError) {
  for (const auto& [key, value] : OfType("n2-standard-4").spec.labels) {
    const std::string env = "NODE_LABELS: " + key + "=";
    EXPECT_EQ(OfType("n2-standard-4", env + value).spec.labels.at(key), value);
    EXPECT_THAT(FailureOf([&] { OfType("n2-standard-4", env + "other"); }),
                HasSubstr(fmt::format("the label {} is in conflict: it is both \"other\" and \"{}\"", key, value)));
  }
}

TEST(GceTemplate, CoresHaveTwoThreadsUnlessTheFamilyOrTheTemplateSaysOne) {
  const auto cores_and_cpus = [](const NodeTemplate& made) {
    return std::pair(made.spec.machine.cores.size(), made.spec.machine.Cpus().size());
  };
  EXPECT_THAT(cores_and_cpus(OfType("n2-standard-8")), Pair(4, 8));
  EXPECT_THAT(cores_and_cpus(OfType("n1-standard-1")), Pair(1, 1));
  EXPECT_THAT(cores_and_cpus(OfProperties("machineType: n2-standard-8, advancedMachineFeatures: {threadsPerCore: 1}")),
              Pair(4, 4));
  const NodeTemplate arm = TemplateOf({.machine_type = "t2a-standard-8"}, MachineType{8, 32 * kGi}, {});
  EXPECT_THAT(cores_and_cpus(arm), Pair(8, 8));
  EXPECT_EQ(arm.spec.labels.at("kubernetes.io/arch"), "arm64");
  EXPECT_THAT(arm.assumptions, Contains(HasSubstr("one NUMA node")));
  const NodeTemplate wide = TemplateOf({.machine_type = "n2-standard-80"}, {}, Shape{.sockets = 2, .threads = 2});
  EXPECT_EQ(wide.spec.machine.numa_nodes.size(), 2);
  EXPECT_THAT(wide.assumptions, Not(Contains(HasSubstr("one NUMA node"))));
}

TEST(GceTemplate, AMachineTypesOwnGpusCountOnce) {
  const MachineType type = FindMachineType(
      "{name: g2, guestCpus: 24, memoryMb: 98304, "
      "accelerators: [{guestAcceleratorType: nvidia-l4, guestAcceleratorCount: 2}]}",
      "g2");
  for (const Accelerators& stated : {Accelerators(), type.accelerators}) {
    const NodeTemplate made = TemplateOf({.machine_type = "g2", .accelerators = stated}, type, {});
    EXPECT_EQ(made.spec.more_capacity, Amounts("nvidia.com/gpu: 2"));
  }
  const NodeTemplate other = TemplateOf({.machine_type = "n2-standard-4", .accelerators = {{"ct5lp", 4}}}, {}, {});
  EXPECT_THAT(other.spec.more_capacity, IsEmpty());
  EXPECT_THAT(other.assumptions, Contains(HasSubstr("the accelerator ct5lp is left out")));
}

TEST(GceTemplate, IsReadFromAnInstanceTemplate) {
  const Json described = Yaml(R"(
kind: compute#instanceTemplate
name: render-pool
properties:
  machineType: zones/europe-west4-b/machineTypes/custom-8-32768
  guestAccelerators:
  - {acceleratorCount: 2, acceleratorType: zones/europe-west4-b/acceleratorTypes/nvidia-tesla-t4}
  disks:
  - {boot: true, initializeParams: {diskSizeGb: '200', sourceImage: global/images/ubuntu-gke-2404}}
  - {boot: false, initializeParams: {diskSizeGb: '375'}}
  metadata:
    items:
    - {key: startup-script, value: 'not: [yaml'}
    - key: kube-env
      value: |
        AUTOSCALER_ENV_VARS: kube_reserved=cpu=1;node_taints=nvidia.com/gpu=present:NoSchedule
    - key: kubelet-config
      value: |
        cpuManagerPolicy: static
        kubeReserved: {cpu: 90m, memory: 3Gi}
)");
  const NodeTemplate made = ReadTemplate(ToJson(TemplateOf(ReadInstanceTemplate(described.View()), {}, {})).View());
  EXPECT_EQ(made.spec.name, "render-pool");
  EXPECT_EQ(made.spec.machine.Cpus().size(), 8);
  EXPECT_EQ(made.spec.machine.Memory(), MemoryAfterKernel(32 * kGi, "ubuntu", "amd64"));
  EXPECT_EQ(made.spec.more_capacity,
            Amounts(fmt::format("nvidia.com/gpu: 2, ephemeral-storage: {}", DiskAfterImage(200 * kGi, "ubuntu"))));
  EXPECT_THAT(made.spec.labels, IsSupersetOf({Pair("cloud.google.com/gke-accelerator", "nvidia-tesla-t4"),
                                              Pair("node.kubernetes.io/instance-type", "custom-8-32768")}));
  EXPECT_THAT(made.spec.taints, ElementsAre(Taint{"nvidia.com/gpu", "present", "NoSchedule"}));
  EXPECT_TRUE(made.spec.config.static_cpus);
  EXPECT_EQ(made.spec.config.kube_reserved, Amounts("cpu: 1, memory: 3Gi"));
}

TEST(GceTemplate, AMistakeInAnInstanceTemplateIsRefusedWithItsField) {
  const std::vector<Refusal> refusals = {
      {"", "properties.machineType: "},
      {"machineType: custom-2-4096, guestAccelerators: [{acceleratorCount: -1}]",
       "properties.guestAccelerators[0].acceleratorCount: "},
      {"machineType: custom-2-4096, metadata: {items: [{key: kube-env, value: 'a: ['}]}",
       "the metadata item kube-env"}};
  for (const Refusal& refusal : refusals)
    EXPECT_THAT(FailureOf([&] { OfProperties(refusal.input); }), HasSubstr(refusal.message));
}

}  // namespace
}  // namespace estimator
