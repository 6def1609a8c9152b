#pragma once

namespace estimator {

// The static CPU manager's options. Mirrors StaticPolicyOptions in pkg/kubelet/cm/cpumanager/policy_options.go.
struct CpuOptions {
  bool full_cores_only = false;  // full-pcpus-only
  bool across_numa = false;      // distribute-cpus-across-numa
  bool across_cores = false;     // distribute-cpus-across-cores
  bool by_cache = false;         // prefer-align-cpus-by-uncorecache
  bool by_socket = false;        // align-by-socket
  bool capped_shares = false;    // No option, but how `across_numa` works from 1.37.
};

}  // namespace estimator
