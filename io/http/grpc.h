// gRPC calls on a Unix socket.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/http/http.h"

namespace io {

// `method` is such as "/v1.PodResourcesLister/List", and `message` a serialised protobuf.
HttpRequest GrpcRequest(const std::string& socket, std::string_view method, std::string_view message);

// The reply's one message, pointing into it. Fails with the transport's or the server's reason.
std::string_view GrpcMessage(const HttpReply& reply);

// The server has said how the call ended, well or badly.
bool HasGrpcStatus(const HttpReply& reply);
// The server lacks the method.
bool IsUnimplemented(const HttpReply& reply);
// The server has gone, or is going, and did not end the call by choice.
bool IsCutOff(const HttpReply& reply);

// Takes a stream's bytes apart into messages.
class GrpcFrames {
 public:
  // The messages that these bytes complete. Fails on a compressed one, and on one that announces more than `max_bytes`.
  std::vector<std::string> Add(std::string_view data, size_t max_bytes);

 private:
  std::string partial_;
};

}  // namespace io
