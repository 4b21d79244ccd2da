"""Three hosts that share nothing but TCP: network namespaces, joined by a bridge in a fourth."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from conftest import PROGRAM

COUNT = 3

# Stands in for ssh: runs a command in the namespace of the host with that address, under its name.
AGENT = """#!/bin/sh
host=host${{1##*.}}
shift
exec ip netns exec {prefix}$host unshare --uts sh -c "hostname $host; $*"
"""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


def processes(namespace):
    return [int(pid) for pid in subprocess.check_output(["ip", "netns", "pids", namespace]).split()]


def wait_until(condition, log):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


class Hosts:
    def __init__(self, folder):
        self.folder, self.prefix, self.made = folder, f"trackgrad{os.getpid()}", []
        self.hub = f"{self.prefix}hub"
        self.agent = folder / "agent"
        self.agent.write_text(AGENT.format(prefix=self.prefix))
        self.agent.chmod(0o700)

    def add_namespace(self, name):
        ip(f"netns add {name}")
        self.made.append(name)

    def connect(self):
        self.add_namespace(self.hub)
        ip(f"-n {self.hub} link add switch up type bridge")
        for k in range(1, COUNT + 1):
            host = f"{self.prefix}host{k}"
            self.add_namespace(host)
            ip(f"-n {self.hub} link add port{k} type veth peer name wire netns {host}")
            ip(f"-n {self.hub} link set port{k} master switch up")
            ip(f"-n {host} address add 10.77.0.{k}/24 dev wire")
            ip(f"-n {host} link set wire up")
            ip(f"-n {host} link set lo up")

    def start(self, command):
        """Starts a command on all hosts, from the first. Its output goes to the file `log`."""
        addresses = ",".join(f"10.77.0.{k}" for k in range(1, COUNT + 1))
        mpirun = (
            f"mpirun --allow-run-as-root --bind-to none --host {addresses} --mca pml ob1 "
            "--mca btl self,tcp --mca btl_tcp_if_include wire --mca oob_tcp_if_include wire "
            "--mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0 --mca rtc ^hwloc "
            f"--mca plm_rsh_agent {self.agent} -x ASAN_OPTIONS=detect_leaks=0"
        )
        with (self.folder / "log").open("w") as log:
            return subprocess.Popen(
                [self.agent, "10.77.0.1", "exec", mpirun, *command],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def runs(self, program, host):
        for pid in processes(self.prefix + host):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                if os.readlink(f"/proc/{pid}/exe") == str(program):
                    return True
        return False

    def remove(self):
        for name in self.made:
            for pid in processes(name):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            ip(f"netns delete {name}")


@pytest.fixture
def hosts(tmp_path):
    if not shutil.which("mpirun") or not shutil.which("ip"):
        pytest.skip("mpirun or iproute2 is not installed")
    made = Hosts(tmp_path)
    try:
        made.connect()
        subprocess.run([made.agent, "10.77.0.1", "true"], check=True, capture_output=True)
    except subprocess.CalledProcessError as refusal:
        made.remove()
        pytest.skip(f"network namespaces cannot be made: {refusal.stderr.decode()}")
    yield made
    made.remove()


TRAIN = [
    *("train", "--problem", "quadratic:dim=3000,sigma=1,zeta=1", "--network", "torus:3x4"),
    *("--step", 0.05, "--tolerance", 0),
]


def test_tcp_gives_the_bits_of_one_process(trackgrad, tmp_path, hosts):
    trackgrad(*TRAIN, "--iterations", 30, "--out", "alone")
    job = hosts.start(trackgrad.command(*TRAIN, "--iterations", 30, "--out", "spread"))
    assert job.wait(60) == 0, (tmp_path / "log").read_text()
    assert (tmp_path / "spread/nodes.npy").read_bytes() == (
        tmp_path / "alone/nodes.npy"
    ).read_bytes()


def test_a_cut_link_ends_in_one_message_that_names_the_host(trackgrad, tmp_path, hosts):
    endless = ["--iterations", 10**9, "--out", ".", "--checkpoint-every", 10, "--timeout", 2]
    job = hosts.start(trackgrad.command(*TRAIN, *endless))
    log = tmp_path / "log"
    wait_until((tmp_path / "checkpoint.bin").exists, log)
    ip(f"-n {hosts.hub} link set port3 down")
    # mpirun itself stays until TCP gives up on its daemon on the lost host.
    wait_until(lambda: not hosts.runs(PROGRAM, "host1") and not hosts.runs(PROGRAM, "host2"), log)
    wait_until(lambda: "has been silent" in log.read_text(), log)
    assert log.read_text().count("has been silent") == 1
    assert "rank 2 on host3 has been silent for 2 seconds" in log.read_text()
    job.kill()
    job.wait()
