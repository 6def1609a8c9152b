"""The virtual machine: two sockets of two CPUs, a third NUMA node with memory alone, and a NIC on node 1."""
import contextlib
import subprocess

QEMU = ["qemu-system-x86_64", "-machine", "q35", "-cpu", "Westmere", "-nodefaults", "-display", "none", "-no-reboot"]
HARDWARE = """
    -smp 4,sockets=2,cores=2 -m 5G
    -object memory-backend-ram,id=m0,size=2560M -numa node,nodeid=0,memdev=m0,cpus=0-1
    -object memory-backend-ram,id=m1,size=2048M -numa node,nodeid=1,memdev=m1,cpus=2-3
    -object memory-backend-ram,id=m2,size=512M -numa node,nodeid=2,memdev=m2
    -device pxb-pcie,id=bridge,bus=pcie.0,bus_nr=128,numa_node=1 -device pcie-root-port,id=rp1,bus=bridge
    -device e1000e,bus=rp1,netdev=nowhere,romfile= -netdev hubport,id=nowhere,hubid=0
""".split()


def accelerator(root):
    """In a nested machine /dev/kvm may open and yet run nothing, so a kernel must get as far as wanting its root."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        probe = subprocess.run([*QEMU, "-accel", "kvm", "-m", "256M", "-serial", "stdio", "-kernel", root / "vmlinuz",
                                "-append", "console=ttyS0 panic=-1"], stdin=subprocess.DEVNULL, capture_output=True,
                               timeout=15)
        if b"Unable to mount root" in probe.stdout:
            return "kvm"
    return "tcg,thread=multi"


def command(root, payload, logs):
    """The serial ports carry the console, the tests' output, their status and the journal. No write reaches a disk."""
    kernel = "root=LABEL=root rw console=ttyS0 panic=-1 loglevel=4 mitigations=off systemd.wants=tests.service"
    # An emulated CPU has better things to do.
    kernel += " cryptomgr.notests init_on_alloc=0 systemd.mask=e2scrub_reap.service systemd.mask=getty.target"
    words = [*QEMU, "-accel", accelerator(root), *HARDWARE, "-kernel", root / "vmlinuz", "-initrd", root / "initrd.img",
             "-append", kernel, "-serial", f"file:{logs}/console.log", "-serial", "stdio",
             "-serial", f"file:{logs}/status", "-serial", f"file:{logs}/journal.log"]
    for disk in (root / "root.img", payload):
        words += ["-drive", f"id={disk.stem},file={disk},format=raw,if=none,snapshot=on",
                  "-device", f"virtio-blk-pci,drive={disk.stem},bus=pcie.0"]
    return words
