// The kernel's numbers for parts of a machine. They are never positions in a list or bits of a mask: they have gaps,
// and 0 may be missing.
#pragma once

#include <concepts>

namespace topology {

enum class CpuId : unsigned {};
enum class NumaId : unsigned {};
enum class SocketId : unsigned {};
enum class CacheId : unsigned {};  // Of an L3 cache.

template <typename T>
concept HardwareId =
    std::same_as<T, CpuId> || std::same_as<T, NumaId> || std::same_as<T, SocketId> || std::same_as<T, CacheId>;

// For writing an id out.
template <HardwareId Id>
constexpr unsigned Number(Id id) {
  return static_cast<unsigned>(id);
}

// Lets fmt print an id as its number.
template <HardwareId Id>
constexpr unsigned format_as(Id id) {
  return Number(id);
}

}  // namespace topology
