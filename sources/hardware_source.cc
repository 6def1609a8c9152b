#include "sources/hardware_source.h"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "topology/probe/probe.h"

namespace sources {
namespace {

// Link state and a pod's view of the host's interfaces change with no event that reaches us.
constexpr Duration kLookInterval = std::chrono::seconds(30);
constexpr int kLooksBetweenProbes = 10;
// Hotplug comes in bursts: a CPU after another, a virtual function after another.
constexpr Duration kSettle = Duration(100);

// Invalid where the kernel refuses; the timer then finds the changes.
UniqueFd OpenUevents() {
  UniqueFd fd(socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl kernel_events{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (!fd || bind(fd.get(), reinterpret_cast<const sockaddr*>(&kernel_events), sizeof kernel_events) != 0) return {};
  return fd;
}

}  // namespace

bool ConcernsHardware(std::string_view uevent) {
  const std::string_view path = uevent.substr(uevent.find('@') + 1);
  return path.starts_with("/devices/") && !path.starts_with("/devices/virtual/");
}

HardwareSource::HardwareSource(io::Loop& loop, Path root, std::function<void()> on_change)
    : loop_(loop),
      root_(std::move(root)),
      on_change_(std::move(on_change)),
      folders_(loop, [this](std::string_view /*name*/) { ProbeSoon(); }),
      uevents_(OpenUevents()) {
  machine_ = std::make_shared<const topology::Machine>(topology::Probe(root_));
  health_.Succeeded(std::chrono::system_clock::now());
  if (uevents_)
    uevents_readable_ = loop_.WhenReady(uevents_.get(), io::Loop::Direction::kRead, [this] { ReadUevents(); });
  Await();
}

void HardwareSource::ReadUevents() {
  std::array<char, 512> start{};
  const ssize_t size = recv(uevents_.get(), start.data(), start.size() - 1, 0);
  if (size >= 0 ? ConcernsHardware(start.data()) : errno == ENOBUFS) ProbeSoon();
}

void HardwareSource::ProbeSoon() {
  if (!std::exchange(probe_due_, true)) timer_ = loop_.After(kSettle, [this] { ProbeAgain(); });
}

void HardwareSource::ProbeAgain() {
  bool news = false;
  try {
    // Before the probe, so that a change during it is seen later.
    look_ = topology::QuickLook(root_, *machine_);
    topology::Machine machine = topology::Reprobe(root_, *machine_);
    news = health_.Succeeded(std::chrono::system_clock::now()) || machine != *machine_;
    if (news) machine_ = std::make_shared<const topology::Machine>(std::move(machine));
  } catch (const std::runtime_error& error) {
    news = health_.Failed(ProblemOf(error));
  }
  Await();
  if (news) on_change_();
}

void HardwareSource::Await() {
  probe_due_ = false;
  folders_.Watch(topology::FoldersToWatch(root_, *machine_));
  timer_ = health_.Good() ? loop_.After(kLookInterval, [this] { Look(kLooksBetweenProbes); })
                          : loop_.After(std::chrono::seconds(1), [this] { ProbeAgain(); });
}

void HardwareSource::Look(int left) {
  if (left == 1 || !uevents_ || topology::QuickLook(root_, *machine_) != look_) {
    ProbeAgain();
  } else {
    timer_ = loop_.After(kLookInterval, [this, left] { Look(left - 1); });
  }
}

}  // namespace sources
