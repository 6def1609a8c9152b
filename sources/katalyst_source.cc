#include "sources/katalyst_source.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "io/http/grpc.h"
#include "kube/kubelet/wire/pod_resources_wire.h"

namespace sources {
namespace {

// It cannot be watched, and a pod may be resized.
constexpr Duration kKatalystPeriod = std::chrono::seconds(30);

}  // namespace

KatalystSource::KatalystSource(io::Loop& loop, io::Transport& transport, Path socket, std::function<void()> on_change)
    : loop_(loop),
      transport_(transport),
      socket_(std::move(socket)),
      on_change_(std::move(on_change)),
      while_incomplete_(Duration(100), kKatalystPeriod) {}

void KatalystSource::Follow(const kube::Pods& pods) {
  bound_.clear();
  std::ranges::copy_if(pods, std::back_inserter(bound_), [](const auto& pod) { return kube::IsBoundByKatalyst(*pod); });
  std::set<std::string> uids;
  for (const auto& pod : bound_) uids.insert(pod->uid);
  if (uids == bound_uids_) return;
  bound_uids_ = std::move(uids);
  allocations_ = kube::AllocationsOf(bound_, {}, allocations_);
  while_incomplete_.Reset();
  if (bound_.empty()) {
    step_.reset();
    problem_ = {};
  } else {
    Ask();
  }
  on_change_();
}

void KatalystSource::Ask() {
  step_ = transport_.Send(io::GrpcRequest(socket_, kube::kListMethod, ""),
                          [this](const io::HttpReply& reply) { OnReply(reply); });
}

void KatalystSource::OnReply(const io::HttpReply& reply) {
  kube::KatalystAllocations allocations = allocations_;
  Problem problem;
  try {
    allocations = kube::AllocationsOf(bound_, kube::ParseKatalystList(io::GrpcMessage(reply)), allocations_);
  } catch (const std::runtime_error& error) {
    problem = {.cause = fmt::format("cannot ask Katalyst's allocator at {}: {}", socket_.string(), error.what()),
               .fix = "check katalyst.socket, and with the chart set katalystAllocator"};
  }
  const bool changed = !asked_ || allocations != allocations_ || problem != problem_;
  asked_ = true;
  allocations_ = std::move(allocations);
  problem_ = std::move(problem);
  const auto has_cpus = [](const auto& pod) {
    return std::ranges::any_of(pod.second, [](const auto& on_numa) { return on_numa.second.contains(kube::kCpu); });
  };
  const bool complete = std::ranges::count_if(allocations_, has_cpus) == std::ssize(bound_);
  step_ = loop_.After(complete ? kKatalystPeriod : while_incomplete_.Next(), [this] { Ask(); });
  if (changed) on_change_();
}

}  // namespace sources
