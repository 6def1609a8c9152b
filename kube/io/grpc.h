// Unary gRPC calls on a Unix socket.
#pragma once

#include <string>
#include <string_view>

#include "kube/io/http.h"

namespace kube {

// `method` is such as "/v1.PodResourcesLister/List", and `message` a serialised protobuf.
HttpRequest GrpcRequest(const std::string& socket, std::string_view method, std::string_view message);

// The reply's one message, pointing into it. Fails with the transport's or the server's reason.
std::string_view GrpcMessage(const HttpReply& reply);

}  // namespace kube
