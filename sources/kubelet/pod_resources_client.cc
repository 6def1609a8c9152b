#include "sources/kubelet/pod_resources_client.h"

#include <chrono>
#include <stdexcept>
#include <utility>

#include "io/http/grpc.h"
#include "kube/kubelet/wire/pod_resources_wire.h"

namespace sources {
namespace {

constexpr Duration kLongestCall = std::chrono::seconds(3);
constexpr std::string_view kResourceExhausted = "8";  // A gRPC status.

}  // namespace

PodResourcesClient::PodResourcesClient(io::Transport& transport, Path socket,
                                       std::function<void(const Failure&)> on_failure)
    : transport_(transport), socket_(std::move(socket)), on_failure_(std::move(on_failure)) {}

template <typename Answer>
void PodResourcesClient::Call(std::string_view method, Answer (*parse)(std::string_view),
                              std::function<void(Answer)> on_answer) {
  io::HttpRequest request = io::GrpcRequest(socket_, method, "");
  request.timeout = kLongestCall;
  call_ =
      transport_.Send(std::move(request), [this, parse, handler = std::move(on_answer)](const io::HttpReply& reply) {
        Answer answer;
        try {
          answer = parse(io::GrpcMessage(reply));
        } catch (const std::runtime_error& error) {
          on_failure_(FailureOfCall(reply, ProblemOf(error)));
          return;
        }
        handler(std::move(answer));
      });
}

void PodResourcesClient::List(std::function<void(kube::PodList)> on_list) {
  Call(kube::kListMethod, kube::ParsePodList, std::move(on_list));
}

void PodResourcesClient::GetAllocatable(std::function<void(kube::Allocatable)> on_allocatable) {
  Call(kube::kAllocatableMethod, kube::ParseAllocatable, std::move(on_allocatable));
}

PodResourcesClient::Failure PodResourcesClient::FailureOfCall(const io::HttpReply& reply,
                                                              const Problem& problem) const {
  Failure failure;
  failure.problem = {.cause = fmt::format("cannot ask the kubelet at {}: {}", socket_.string(), problem.Text()),
                     .fix = "check that it runs, that kubelet.rootDir is its --root-dir, and that we are root"};
  const auto status = reply.headers.find("grpc-status");
  failure.rate_limited = status != reply.headers.end() && status->second == kResourceExhausted;
  return failure;
}

}  // namespace sources
