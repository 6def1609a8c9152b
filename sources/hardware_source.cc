#include "sources/hardware_source.h"

#include <chrono>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "sources/uevents.h"
#include "topology/probe/probe.h"

namespace sources {
namespace {

// Link state and a pod's view of the host's interfaces change with no event that reaches us.
constexpr Duration kLookInterval = std::chrono::seconds(30);
constexpr int kLooksBetweenProbes = 10;
// Hotplug comes in bursts: a CPU after another, a virtual function after another.
constexpr Duration kSettle = Duration(100);
constexpr Duration kRetryProbe = std::chrono::seconds(1);

}  // namespace

HardwareSource::HardwareSource(io::Loop& loop, Path root, UniqueFd uevents, std::function<void()> on_change)
    : loop_(loop),
      root_(std::move(root)),
      on_change_(std::move(on_change)),
      machine_(std::make_shared<const topology::Machine>(topology::Probe(root_))),
      folders_(loop, [this](std::string_view /*name*/) { OnEvent(); }),
      uevents_(std::move(uevents)) {
  health_.Succeeded(std::chrono::system_clock::now());
  if (uevents_) {
    uevents_readable_ = loop_.WhenReady(uevents_.get(), io::Loop::Direction::kRead, [this] {
      if (ReceiveHardwareEvent(uevents_)) OnEvent();
    });
  }
  AwaitChange();
}

void HardwareSource::OnEvent() {
  if (state_ == State::kSettling) return;
  state_ = State::kSettling;
  timer_ = loop_.After(kSettle, [this] { Probe(); });
}

void HardwareSource::Probe() {
  const bool news = UpdateMachine();
  AwaitChange();
  if (news) on_change_();
}

// Returns whether the machine or the health has changed.
bool HardwareSource::UpdateMachine() {
  try {
    // Before the probe, so that a change during it is seen later.
    last_look_ = topology::QuickLook(root_, *machine_);
    topology::Machine probed = topology::Reprobe(root_, *machine_);
    const bool recovered = health_.Succeeded(std::chrono::system_clock::now());
    if (!recovered && probed == *machine_) return false;
    machine_ = std::make_shared<const topology::Machine>(std::move(probed));
    return true;
  } catch (const std::runtime_error& error) {
    return health_.Failed(ProblemOf(error));
  }
}

void HardwareSource::AwaitChange() {
  folders_.Watch(topology::FoldersToWatch(root_, *machine_));
  if (health_.Good()) {
    state_ = State::kWatching;
    LookLater(kLooksBetweenProbes);
  } else {
    state_ = State::kRetrying;
    timer_ = loop_.After(kRetryProbe, [this] { Probe(); });
  }
}

void HardwareSource::LookLater(int looks_until_probe) {
  timer_ = loop_.After(kLookInterval, [this, looks_until_probe] {
    const bool due = looks_until_probe == 1 || !uevents_;
    if (due || topology::QuickLook(root_, *machine_) != last_look_) {
      Probe();
    } else {
      LookLater(looks_until_probe - 1);
    }
  });
}

}  // namespace sources
